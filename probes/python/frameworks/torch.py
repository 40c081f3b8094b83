# /// framework
# packages = 'torch'
# conda = "pytorch"
# companions = 'torchvision|torchaudio|torchtext'
# mismatch = "torch-companions-mismatched"
# index = "https://download.pytorch.org/whl/"
# loads = ["torch/lib/libtorch_global_deps.so", "torch/_C.*.so"]
# builds = [
#   { stack = "rocm", file = "torch/version.py", says = '''\nhip[^=\n]*= ['"](\d+\.\d+)''', kernels = "torch/lib/libtorch_hip.so" },
#   { stack = "cuda", file = "torch/version.py", says = '''\ncuda[^=\n]*= ['"](\d+\.\d+)''', kernels = "torch/lib/libtorch_cuda*.so" },
#   { stack = "xpu", file = "torch/version.py", says = '''\nxpu[^=\n]*= ['"](\d{4})0(\d)|\+xpu''' },
#   { stack = "cpu", file = "torch/version.py", says = '\ncuda[^=\n]*= None' },
# ]
# releases = [
#   { stack = "cuda", toolkit = "12.6", pip = "torch==2.7.1", with = "torchvision==0.22.1 torchaudio==2.7.1", python = ">=3.9,<3.14", architectures = "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90" },
#   { stack = "cuda", toolkit = "12.8", pip = "torch==2.8.0", with = "torchvision==0.23.0 torchaudio==2.8.0", python = ">=3.9,<3.14", architectures = "sm_70 sm_75 sm_80 sm_86 sm_90 sm_100 sm_120" },
#   { stack = "cuda", toolkit = "12.8", pip = "torch==2.9.1", with = "torchvision==0.24.1 torchaudio==2.9.1", python = ">=3.10,<3.15", architectures = "sm_70 sm_75 sm_80 sm_86 sm_90 sm_100 sm_120" },
#   { stack = "cuda", toolkit = "12.8", pip = "torch==2.11.0+cu128", with = "torchvision==0.26.0 torchaudio==2.11.0", python = ">=3.10,<3.15", architectures = "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120" },
#   { stack = "cuda", toolkit = "12.6", pip = "torch==2.11.0+cu126", with = "torchvision==0.26.0 torchaudio==2.11.0", python = ">=3.10,<3.15", architectures = "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90" },
#   { stack = "cuda", toolkit = "12.6", pip = "torch==2.14.1+cu126", with = "torchvision==0.29.* torchaudio==2.11.0", python = ">=3.11,<3.15", architectures = "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90" },
#   { stack = "cuda", toolkit = "13.0", pip = "torch==2.14.1", with = "torchvision==0.29.* torchaudio==2.11.0", python = ">=3.11,<3.15", architectures = "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120" },
#   { stack = "cuda", toolkit = "11.8", pip = "torch==2.7.1+cu118", with = "torchvision==0.22.1 torchaudio==2.7.1", python = ">=3.9,<3.14", architectures = "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90" },
#   { stack = "rocm", toolkit = "6.4", pip = "torch==2.9.1+rocm6.4", with = "torchvision==0.24.1 torchaudio==2.9.1", python = ">=3.10,<3.15", architectures = "gfx908 gfx90a gfx942 gfx1030 gfx1100 gfx1101 gfx1102 gfx1200 gfx1201" },
#   { stack = "xpu", pip = "torch==2.9.1+xpu", with = "torchvision==0.24.1 torchaudio==2.9.1", python = ">=3.10,<3.14" },
#   { stack = "cuda", toolkit = "12", conda = "pytorch=*=cuda12*", python = ">=3.9,<3.15", architectures = "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90" },
#   { stack = "cuda", toolkit = "12.9", conda = "pytorch=*=cuda129*", python = ">=3.10,<3.15", architectures = "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90 sm_100 sm_120" },
# ]
# ///
from typing import Any, List, Tuple

import torch


def devices() -> List[Tuple[str, bool, Any]]:
    # ROCm's devices are called cuda too.
    for kind in ["cuda", "xpu"]:
        backend = getattr(torch, kind, None)
        if backend and backend.is_available():
            names = ["{}:{}".format(kind, number) for number in range(backend.device_count())]
            return [(name, True, name) for name in names]
    return [("cpu", False, "cpu")]


def square(device: str, numbers: List[int]) -> List[float]:
    if device.startswith("cuda"):
        # This raises if the cuDNN that was loaded does not suit.
        torch.backends.cudnn.version()
    matrix = torch.tensor(numbers, dtype=torch.float32, device=device).diag()
    return (matrix @ matrix).sum(0).tolist()
