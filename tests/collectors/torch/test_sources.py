"""The lines, modules and shapes of a real PyTorch's operators."""

from pathlib import Path

import pytest

from lines import select

pytestmark = pytest.mark.records


def line_of(mark):
    lines = Path("script.py").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"# {mark}"))


def of(name, columns):
    return select(f"select {columns} from ranges where name = '{name}' order by start")


def test_lines_forward_and_backward(profile_script):
    profile_script("""
        import threading
        class Own(torch.autograd.Function):
            @staticmethod
            def forward(context, x):
                return x.erf()  # INSIDE
            @staticmethod
            def backward(context, gradient):
                return gradient.erfc()
        x = torch.ones(3, requires_grad=True)
        results = []
        def elsewhere():
            results.append(x.cos())  # THREAD
        for _ in range(2):
            thread = threading.Thread(target=elsewhere)
            thread.start()
            thread.join()
        y = x.tanh()  # TANH
        z = Own.apply(y)  # OWN
        (z + results[0] + results[1]).sum().backward()
    """)
    for name, mark, phase in [
        ("aten::tanh", "TANH", "forward"),
        ("aten::tanh_backward", "TANH", "backward"),
        ("aten::erf", "INSIDE", "forward"),
        ("aten::erfc", "OWN", "backward"),
        ("CosBackward0", "THREAD", "backward"),
    ]:
        assert set(of(name, "file, line, phase")) == {("script.py", line_of(mark), phase)}, name
    assert sorted(of("CosBackward0", "autograd_id")) == sorted(of("aten::cos", "autograd_id"))
    assert len(set(of("aten::cos", "autograd_id") + of("aten::tanh", "autograd_id"))) == 3


def test_shapes_and_settings_but_no_values(profile_script):
    profile_script("""
        from torch.nn import functional
        torch.mm(torch.ones(2, 3, dtype=torch.bfloat16), torch.ones(4, 3, dtype=torch.bfloat16).T)
        functional.conv2d(torch.ones(1, 4, 8, 8), torch.ones(6, 2, 3, 3), stride=2, groups=2)
        q = torch.ones(1, 2, 4, 8)
        functional.scaled_dot_product_attention(q, q, q, is_causal=True)
        torch.cat([torch.ones(1, dtype=torch.int64), torch.ones(2, dtype=torch.int64)])
        torch.ones(1, 2, 1, 2, 1, 2, 3).transpose(1, 6).erf()
        torch.empty(5, dtype=torch.int64).clamp_max_(0x5EC2E75EC2E7)
        torch.ones(7, device="meta").cos()
        torch.ones(2, 2).to_sparse().neg()
        for size in range(1, 20_000):
            torch.empty(0, size).tan_()
    """)
    assert of("aten::mm", "inputs") == [("bf16[2,3], bf16[3,4]{1,3}",)]
    assert of("aten::convolution", "inputs") == [
        ("f32[1,4,8,8], f32[6,2,3,3], _, [2,2], [0,0], [1,1], False, [0,0], 2",)
    ]
    ((attention,),) = of("aten::scaled_dot_product_attention", "inputs")
    assert attention.startswith("f32[1,2,4,8], " * 3 + "_, _, True")
    assert of("aten::cat", "inputs") == [("(i64[1], i64[2]), _",)]
    assert of("aten::erf", "inputs") == [("f32[1,3,1,2,1,2,2]{24,1,12,6,6,3,12}",)]
    assert of("aten::clamp_max_", "inputs") == [("i64[5], _",)]
    assert of("aten::cos", "inputs")[0] == ("_",)
    assert of("aten::tan_", "inputs") == [(f"f32[0,{size}]",) for size in range(1, 20_000)]
    stored = b"".join(file.read_bytes() for file in Path("cap").rglob("*.rec"))
    assert (0x5EC2E75EC2E7).to_bytes(8, "little") not in stored


def test_the_paths_of_modules(profile_script):
    result = profile_script("""
        import collections, copy, gc, weakref
        from torch import nn
        from torch.distributed import FileStore, init_process_group
        x = torch.ones(1, 2)
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.blocks = nn.ModuleList(nn.Sequential(nn.Linear(2, 2), nn.Tanh()) for _ in "ab")
            def forward(self, x):
                for block in self.blocks:
                    x = block(x)
                return nn.Softplus()(x).erf()
            def generate(self, x):
                return self.blocks[1](x)
        net = Net()
        net.generate(x)
        init_process_group("gloo", store=FileStore("store", 1), rank=0, world_size=1)
        wrapped = nn.parallel.DistributedDataParallel(net)
        wrapped(x).sum().backward()  # BACKWARD
        torch.distributed.all_reduce(torch.ones(1))  # SUM
        net.blocks[0][1] = nn.Sigmoid()
        net(x)
        copy.deepcopy(net).generate(x)

        # Each of these may take the address of the one before it.
        for number in range(30):
            nn.Sequential(collections.OrderedDict({f"n{number}": nn.ELU()}))(x)
        alive = weakref.ref(net)
        del net, wrapped
        gc.collect()
        print(alive())
        torch.distributed.destroy_process_group()
    """)
    assert result.stdout == "None\n"
    tanh = ["blocks.1.1", "blocks.0.1", "blocks.1.1", "blocks.1.1", "Net#2.blocks.1.1"]
    assert of("aten::tanh", "module") == [(path,) for path in tanh]
    assert of("aten::tanh_backward", "module") == [("blocks.1.1",), ("blocks.0.1",)]
    assert of("aten::sigmoid", "module") == [("blocks.0.1",)]
    assert of("aten::softplus", "module") == [("Softplus",)] * 2
    assert of("aten::erf", "module") == [("Net",)] * 2
    assert of("aten::elu", "module") == [(f"n{number}",) for number in range(30)]
    assert select(
        "select line from communication where name = 'gloo:all_reduce' order by start"
    ) == [(line_of("BACKWARD"),), (line_of("SUM"),)]


def test_wrappers_keep_the_paths_of_modules(profile_script):
    profile_script("""
        from torch import nn
        from torch.distributed.algorithms._checkpoint.checkpoint_wrapper import checkpoint_wrapper
        block = nn.Sequential(nn.Linear(2, 2), nn.Tanh())
        model = nn.Sequential(nn.Identity(), checkpoint_wrapper(block))
        nn.DataParallel(model)(torch.ones(1, 2)).sum().backward()
    """)
    assert of("aten::tanh", "module, phase") == [("1.1", "forward"), ("1.1", "backward")]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_have_lines_shapes_and_samples(profile_script, method):
    profile_script(f"""
        import time
        class Slow(torch.utils.data.Dataset):
            def __len__(self):
                return 4
            def __getitem__(self, index):
                time.sleep(0.3)  # SLEEP
                return torch.ones(3).cos()  # COS
        if __name__ == "__main__":
            torch.ones(3).cos()
            torch.multiprocessing.set_start_method("{method}")
            list(torch.utils.data.DataLoader(Slow(), num_workers=1))
    """)
    (main, *workers) = of("aten::cos", "pid, line, inputs")
    assert set(workers) == {(workers[0][0], line_of("COS"), "f32[3]")} and main[0] != workers[0][0]
    sleepers = select(f"select distinct pid from samples where line = {line_of('SLEEP')}")
    assert sleepers == [(workers[0][0],)]


@pytest.mark.slow
def test_compiled_code_leads_back_to_its_lines(profile_script, tmp_path):
    source = """
        class Net(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.up = torch.nn.Linear(3, 5, bias=False)
                self.down = torch.nn.Linear(5, 7, bias=False)
            def forward(self, x):
                x = self.up(x)  # UP
                return self.down(x)  # DOWN
        model = torch.compile(Net())
        for _ in range(2):
            with torch.autograd.profiler.record_function("step"):
                model(torch.ones(2, 3)).sum().backward()
    """
    profile_script(source, env={"TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "cache")}, timeout=600)
    products = of("aten::mm", "line, phase, module")[-5:]
    up, down = line_of("UP"), line_of("DOWN")
    assert products == [(up, "forward", "Net"), (down, "forward", "Net")] + [
        (line, "backward", "Net") for line in (down, down, up)
    ]


def test_a_layout_that_is_not_found_costs_only_shapes(profile_script):
    """The probe is given another tensor than the one that it expects."""
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(
        "import sys\n"
        "def on_import(event, arguments):\n"
        "    if event == 'import' and arguments[0] == 'torch.optim.adam':\n"
        "        torch = sys.modules['torch']\n"
        "        torch.empty_strided = lambda *_, **options: torch.ones(2, 2, 2, **options)\n"
        "sys.addaudithook(on_import)\n"
    )
    result = profile_script("torch.ones(1).cos()  # COS", env={"PYTHONPATH": "site"})
    assert of("aten::cos", "line, inputs") == [(line_of("COS"), None)]
    assert "does not know the layout of PyTorch" in " ".join(result.stderr.split())
