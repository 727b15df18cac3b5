"""Traces 50 training steps of a small transformer on the CPU, with whichever PyTorch is installed.

Usage: record_trace.py FILE
"""

import sys

import torch


def main(path: str) -> None:
    layer = torch.nn.TransformerEncoderLayer(32, 4, 64, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 8, enable_nested_tensor=False)
    optimizer = torch.optim.AdamW(model.parameters())
    with torch.profiler.profile(record_shapes=True) as profile:
        for step in range(50):
            model(torch.randn(2, 8 + step % 4, 32)).sum().backward()
            optimizer.step()
            optimizer.zero_grad()
    profile.export_chrome_trace(path)


if __name__ == "__main__":
    main(sys.argv[1])
