import pytest

from omicsbench import InputError
from omicsbench.inputs.study_inputs import read_inputs
from omicsbench.study.load import load_study


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "study.yaml").write_text(text)
        return load_study(tmp_path / "study.yaml")

    return load


def graph_names(study):
    return {cohort.name: [graph.name for graph in cohort.graphs] for cohort in study.cohorts}


def test_only_cohorts_is_required(load):
    study = load("cohorts: [leukemia, planted]")
    assert graph_names(study) == {"leukemia": ["wgcna"], "planted": ["true_graph", "wgcna"]}
    assert " ".join(study.models) == "resgcn ridge forest blend mlp elastic_net graphridge"
    assert study.controls == ["empty", "rewired"]


def test_the_demo_covers_both_cohorts():
    assert graph_names(load_study("demo")) == {"leukemia": ["wgcna"], "planted": ["true_graph"]}


def test_lists_are_axes_and_a_model_overrides_training(load):
    models = load(
        """
        cohorts: leukemia
        training: {max_epochs: 7, lr: 1e-4}
        models:
          gcn: {hidden: [16, 64], readout: [mean, flatten], head: [8, [8, 4]], lr: 0.01}
          mlp:
        """
    ).models
    gcn = models["gcn"].configurations
    assert [(one["hidden"], one.get("head")) for one in gcn] == [
        (hidden, head) for head in (None, [8], [8, 4]) for hidden in (16, 64)
    ]
    assert {(one["lr"], one["max_epochs"]) for one in gcn} == {(0.01, 7)}
    assert [(one["lr"], one["max_epochs"]) for one in models["mlp"].configurations] == [(1e-4, 7)]


@pytest.mark.parametrize("search", ["null", "{samples: 3}"])
def test_resgcn_takes_its_settings_from_under_its_name_alone(load, search):
    rate = "0.001" if search == "null" else "{min: 0.0001, max: 0.001}"
    models = load(
        f"""
        cohorts: leukemia
        search: {search}
        training: {{lr: {rate}, batch_size: 16, weight_decay: [0, 0.1]}}
        models: {{resgcn: null, slow: {{kind: resgcn, lr: 0.01}}, mlp: null}}
        """
    ).models
    (plain,), (slow,) = models["resgcn"].configurations, models["slow"].configurations
    assert (plain["lr"], plain["batch_size"], plain["weight_decay"]) == (0.03, 32, 1)
    assert slow == plain | {"lr": 0.01}
    assert all(
        one["lr"] <= 0.001 and one["batch_size"] == 16 for one in models["mlp"].configurations
    )


def test_text_stays_text_and_paths_start_at_the_file(load, tmp_path):
    (cohort,) = load(
        """
        cohorts:
          - {name: 007, data: a.csv, samples: b.csv, label: 1.10, classes: [yes, no, 01],
             graphs: [{kind: edges, path: sub/ppi.tsv}]}
        """
    ).cohorts
    assert (cohort.name, cohort.label, [*cohort.classes]) == ("007", "1.10", ["yes", "no", "01"])
    assert (cohort.data, cohort.graphs[0].path) == (tmp_path / "a.csv", tmp_path / "sub/ppi.tsv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("modles: [gcn]", "unknown key 'modles'; did you mean 'models'?"),
        ("models: [gcnn]", "models.gcnn: unknown model 'gcnn'; did you mean 'gcn'?"),
        ("models: {gcn: {hiden: 4}}", "models.gcn: unknown key 'hiden'; did you mean 'hidden'?"),
        ("models: {gcn: {hidden: [4, x]}}", "models.gcn.hidden[1]: expected a valid integer"),
        ("models: {gcn: {lr: []}}", "models.gcn.lr: has too few entries"),
        ("models: {gcn: {lr: nan}}", "models.gcn.lr[0]: expected a finite number"),
        ("models: {gcn: 3}", "models.gcn: expected keys and values, not '3'"),
        ("models: {gatv2: {hidden: 10}}", "models.gatv2: hidden 10 cannot be divided among 4"),
        ("models: {mlp: {nodes: {cuont: 9}}}", "models.mlp.nodes: unknown key 'cuont'"),
        ("models: {}", "models: has too few entries"),
        ("graphs: [{kind: wgcna, density: 10}]", "graphs[0].density: expected less than or equal"),
        ("graphs: [{kind: edges}]", "graphs[0].path: this key is required"),
        ("graphs: [{density: 0.1}]", "graphs[0]: a graph needs a kind"),
        ("graphs: [wgcna, {kind: wgcna, density: 0.2}]", "two graphs have the name 'wgcna'"),
        ("graphs: [{kind: wgcna, name: none}]", "stands for graph-free models"),
        ("graphs: []\nmodels: [resgcn]", "'resgcn' needs a graph, and 'leukemia' has none"),
        ("controls: [rewire]", "did you mean 'rewired'?"),
        ("nodes: {count: many}", "expected 'all' or a number of genes"),
        ("nodes: {count: 9, samples_per_node: 1}", "either count or samples_per_node"),
        ("splits: {folds: 1}", "splits.folds: expected greater than or equal to 2"),
        ("splits: {folds: 3, column: part}", "either column, or folds"),
        ("seeds: [0]\nseeds: [1]", "line 3: not valid YAML: the key 'seeds' appears twice"),
        ("seeds: [0", "not valid YAML"),
        ("seeds: !!python/name:os.getcwd", "not valid YAML"),
    ],
)
def test_a_mistake_gets_one_line(load, text, message):
    with pytest.raises(InputError) as caught:
        load(f"cohorts: [leukemia]\n{text}")
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs at least the key 'cohorts'"),
        ("seeds: [0]", "cohorts: this key is required"),
        ("cohorts: [leukaemia]", "did you mean 'leukemia'"),
        ("cohorts: [{name: x, data: a.csv}]", "also needs 'label'"),
        ("cohorts: [planted, {name: planted, graphs: wgcna}]", "two cohorts have the name"),
        ("cohorts: [{name: x, data: a.csv, samples: ~b.csv, label: y}]", "cannot read .*~b.csv"),
        ("cohorts: [planted]\nsplits: {column: part}", "cohort planted: .*no sample table"),
        ("cohorts: [planted]\nsplits: {repeats: 1000000000}", "the limit is 1,000,000"),
    ],
)
def test_unusable_cohorts_are_refused(load, text, message):
    with pytest.raises(InputError, match=message):
        read_inputs(load(text))


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60)),
        "a0: &a0 {x: 1}\n"
        + "".join(f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 60)),
        "cohorts: &itself [*itself]",
        "cohorts: " + "[" * 5000,
        "cohorts: " + "x" * 2_000_000,
    ],
    ids=["aliases", "merges", "a cycle", "depth", "length"],
)
def test_a_study_file_that_expands_without_bound_is_refused(load, text):
    with pytest.raises(InputError, match=r"which is the limit|too deeply|too long"):
        load(text)
