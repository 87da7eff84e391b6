"""The layers of `torch.nn` that have no submodules: which parameters and buffers each one has."""

from __future__ import annotations

from dataclasses import dataclass

from ddplint.engine.context import Context
from ddplint.engine.functions import Native
from ddplint.engine.objects import Class, Instance
from ddplint.engine.unknowns import derive, tensor
from ddplint.engine.values import NONE, YES, Args, Const, Kwargs, Value, either, is_none
from ddplint.libraries.registry import library_class, model, native_method, provide
from ddplint.libraries.torch.module_tree import walk
from ddplint.libraries.torch.modules import register_buffer
from ddplint.libraries.torch.parameters import make_parameter
from ddplint.trace.events import Collective
from ddplint.trace.guards import DATA, FALSE, TRUE, UNKNOWN, Guard, certain

_SYNCED = "<synced>"


@dataclass(frozen=True)
class Option:
    """A constructor's argument that decides whether something exists."""

    keyword: str
    position: int
    default: bool = True

    def holds(self, cx: Context, args: Args, kwargs: Kwargs) -> Guard:
        given = kwargs.get(self.keyword) or (args[self.position] if self.position < len(args) else None)
        return certain(self.default) if given is None else given.truth(cx).for_some(UNKNOWN | DATA)


@dataclass(frozen=True)
class Layer:
    parameters: dict[str, tuple[Option, ...]]  # each exists if all its options hold
    buffers: Option | None = None
    base: str = "torch.nn.Module"


def _affine(affine: Option, buffers: Option | None = None, base: str = "torch.nn.Module") -> Layer:
    return Layer({"weight": (affine,), "bias": (affine,)}, buffers, base)


def _biased(position: int) -> Layer:
    return Layer({"weight": (), "bias": (Option("bias", position),)})


def _recurrent(suffix: str, position: int) -> Layer:
    bias = (Option("bias", position),)
    names = {"weight_ih": (), "weight_hh": (), "bias_ih": bias, "bias_hh": bias}
    return Layer({name + suffix: options for name, options in names.items()})


def _dimensions(*stems: str) -> str:
    return " ".join(f"{stem}{count}d" for stem in stems for count in (1, 2, 3))


_ELEMENTWISE = Option("elementwise_affine", 2)
_BATCH_NORM = Option("affine", 3), Option("track_running_stats", 4)
_LAYERS = {
    "Linear": _biased(2),
    "LazyLinear": _biased(1),
    "Bilinear": _biased(3),
    _dimensions("Conv", "ConvTranspose"): _biased(7),
    _dimensions("LazyConv", "LazyConvTranspose"): _biased(6),
    "Embedding EmbeddingBag PReLU": Layer({"weight": ()}),
    "LayerNorm": Layer({"weight": (_ELEMENTWISE,), "bias": (_ELEMENTWISE, Option("bias", 3))}),
    "RMSNorm": Layer({"weight": (_ELEMENTWISE,)}),
    "GroupNorm": _affine(Option("affine", 3)),
    "_BatchNorm": _affine(*_BATCH_NORM),
    f"SyncBatchNorm {_dimensions('BatchNorm', 'LazyBatchNorm')}": _affine(
        *_BATCH_NORM, "torch.nn._BatchNorm"
    ),
    _dimensions("InstanceNorm"): _affine(Option("affine", 3, False), Option("track_running_stats", 4, False)),
    "RNN LSTM GRU": _recurrent("_l0", 3),
    "RNNCell LSTMCell GRUCell": _recurrent("", 2),
    "CrossEntropyLoss NLLLoss BCELoss": Layer({}, Option("weight", 0, False)),
    "BCEWithLogitsLoss": Layer({}, Option("pos_weight", 4, False)),
    " ".join(
        [
            _dimensions("MaxPool", "AvgPool", "AdaptiveAvgPool", "AdaptiveMaxPool", "MaxUnpool", "LPPool"),
            _dimensions(
                "Dropout", "ZeroPad", "ConstantPad", "ReflectionPad", "ReplicationPad", "CircularPad"
            ),
            """AlphaDropout CELU CTCLoss ChannelShuffle CosineEmbeddingLoss CosineSimilarity Dropout ELU
            Flatten
            Fold GELU GLU GaussianNLLLoss Hardshrink Hardsigmoid Hardswish Hardtanh HingeEmbeddingLoss
            HuberLoss Identity KLDivLoss L1Loss LeakyReLU LocalResponseNorm LogSigmoid LogSoftmax MSELoss
            MarginRankingLoss Mish MultiLabelSoftMarginLoss MultiMarginLoss PairwiseDistance PixelShuffle
            PixelUnshuffle PoissonNLLLoss RReLU ReLU ReLU6 SELU SiLU Sigmoid SmoothL1Loss SoftMarginLoss
            Softmax Softmax2d Softmin Softplus Softshrink Softsign Tanh Tanhshrink Threshold TripletMarginLoss
            Unflatten Unfold Upsample UpsamplingBilinear2d UpsamplingNearest2d _Loss _WeightedLoss""",
        ]
    ): Layer({}),
}


def _make_class(cx: Context, name: str, layer: Layer) -> Class:
    def initialise(cx: Context, module: Instance, /, *args: Value, **kwargs: Value) -> Value:
        for parameter, options in layer.parameters.items():
            exists = TRUE
            for option in options:
                exists &= option.holds(cx, args, kwargs)
            made = make_parameter(cx)
            assert made.leaf is not None
            made.leaf.is_matrix = name == "Linear" and parameter == "weight"
            module.attributes[parameter] = either(exists, made, NONE)
        for _ in cx.under(_has_buffer(cx, name, layer, args, kwargs)):
            register_buffer(cx, module, Const("running_mean" if layer.parameters else "weight"), tensor())
        if name == "SyncBatchNorm":
            module.attributes[_SYNCED] = YES
        if "inplace" in kwargs:
            module.attributes["inplace"] = kwargs["inplace"]
        return NONE

    def forward(cx: Context, module: Instance, /, *args: Value, **kwargs: Value) -> Value:
        if name == "Identity" and args:
            return args[0]
        if _SYNCED in module.attributes:
            for _ in cx.under(
                module.attribute(cx, _SYNCED).truth(cx) & module.attribute(cx, "training").truth(cx)
            ):
                cx.emit(Collective("all_gather"))
        weights = [module.attribute(cx, parameter) for parameter in layer.parameters]
        result = derive(cx, [*args, *kwargs.values(), *weights])
        result.is_tensor = True
        return result

    members: dict[str, Value] = {
        "__init__": native_method(initialise),
        "forward": native_method(forward),
    }
    if name == "SyncBatchNorm":
        members["convert_sync_batchnorm"] = Native(_convert_to_synced)
    cls = Class(name, [library_class(cx, layer.base)], members)
    if name == "Embedding":
        members["from_pretrained"] = Native(lambda cx, _, freeze=YES, **__: _pretrained(cx, cls, freeze))
    return cls


def _has_buffer(cx: Context, name: str, layer: Layer, args: Args, kwargs: Kwargs) -> Guard:
    if layer.buffers is None:
        return FALSE
    if layer.parameters:
        return layer.buffers.holds(cx, args, kwargs)
    given = kwargs.get(layer.buffers.keyword) or (args[0] if args else NONE)
    return cx.test_each(given, lambda value: certain(getattr(value, "is_tensor", False)))


def _pretrained(cx: Context, cls: Class, freeze: Value) -> Value:
    embedding = cls.call(cx, [], {})
    return embedding.call_method(cx, "requires_grad_", [either(freeze.truth(cx), Const(False), YES)], {})


def _convert_to_synced(cx: Context, module: Value, process_group: Value = NONE) -> Value:
    batch_norm = library_class(cx, "torch.nn._BatchNorm")
    for _, _, layer in walk(cx, module) if is_none(process_group) else ():
        if isinstance(layer, Instance) and batch_norm in layer.cls.ancestry:
            layer.attributes[_SYNCED] = either(cx.live, YES, Const(False))
    return module


for _names, _layer in _LAYERS.items():
    for _name in _names.split():
        provide("torch.nn", _name, lambda cx, name=_name, layer=_layer: _make_class(cx, name, layer))  # type: ignore[misc]


@model("torch.nn.utils", "weight_norm remove_weight_norm orthogonal")
def reparametrised(cx: Context, module: Value, *_: Value, **__: Value) -> Value:
    return module


@model("torch.nn.utils", splits=True)
def spectral_norm(cx: Context, module: Value, *_: Value, **__: Value) -> Value:
    if isinstance(module, Instance):
        register_buffer(cx, module, Const("weight_u"), tensor())
    return module
