"""The models that a study can name. Importing them loads no torch."""

from omicsbench.core.registry import Registry
from omicsbench.models.gnn import models as networks
from omicsbench.models.linear import elastic_net, graphlinear, svm
from omicsbench.models.model import Model

MODELS: Registry[Model] = Registry()

_BUILT_IN: tuple[type[Model], ...] = (
    *(networks.GCNModel, networks.GINModel, networks.SAGEModel, networks.ChebModel),
    *(networks.GATv2Model, networks.MLAGNNModel, networks.SAGNModel, networks.GPSModel),
    *(networks.MLPModel, svm.Svm, elastic_net.ElasticNet, graphlinear.GraphLinear),
    *(svm.SvmAllGenes, elastic_net.ElasticNetAllGenes),
)
for _model in _BUILT_IN:
    MODELS.register(_model)
