"""The models that a study can name. Importing them loads no torch."""

from omicsbench.core.registry import Registry
from omicsbench.models.gnn import models as networks
from omicsbench.models.linear import clinical, elastic_net, graphlinear, graphridge, ridge, svm
from omicsbench.models.model import Model
from omicsbench.models.trees import forest

MODELS: Registry[Model] = Registry()

_BUILT_IN: tuple[type[Model], ...] = (
    networks.ResGCNModel,
    ridge.Ridge,
    forest.Forest,
    forest.Blend,
    clinical.Clinical,
    networks.GCNModel,
    networks.GINModel,
    networks.SAGEModel,
    networks.ChebModel,
    networks.GATv2Model,
    networks.MLAGNNModel,
    networks.SAGNModel,
    networks.GPSModel,
    networks.MLPModel,
    svm.Svm,
    elastic_net.ElasticNet,
    graphlinear.GraphLinear,
    graphridge.GraphRidge,
    svm.SvmAllGenes,
    elastic_net.ElasticNetAllGenes,
)
for _model in _BUILT_IN:
    MODELS.register(_model)
