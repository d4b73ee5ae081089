"""Writes the HLO of three JAX programs, and holds ccopt's bytes to a count from their sources."""

import csv
import os
import subprocess

os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=32"
os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

DATA, MODEL = 8, 4
MESH = Mesh(np.array(jax.devices()).reshape(DATA, MODEL), ("data", "model"))
BOTH = P(("data", "model"), None)


def array(shape, spec):
    return jax.ShapeDtypeStruct(shape, jnp.float32, sharding=NamedSharding(MESH, spec))


def check(name, function, arguments, along_data, along_model):
    """The expected figures are the elements that each device sends along each axis."""
    with open(f"{name}.hlo", "w") as file:
        file.write(jax.jit(function).lower(*arguments).compile().as_text())
    for net in ["fattree", "ocs,planes=3,forward=true"]:
        command = f"ccopt simulate {name}.hlo --net {net} -q --report {name}.csv"
        subprocess.run(command.split(), check=True)
        sent = {(rank, axis): 0 for rank in range(32) for axis in [False, True]}
        with open(f"{name}.csv") as file:
            for row in csv.DictReader(file):
                src, dst = int(row["src"]), int(row["dst"])
                assert src // MODEL == dst // MODEL or src % MODEL == dst % MODEL
                sent[src, src // MODEL == dst // MODEL] += int(row["bytes"])
        for (rank, is_model), found in sent.items():
            wanted = 4 * (along_model if is_model else along_data)
            assert found == wanted, (name, net, rank, found, wanted)


def summed(elements, ranks):
    return 2 * (ranks - 1) * elements // ranks


def perceptron(weights, batch):
    """Sharding annotations alone. The partitioner sums the outputs and the gradients."""

    def loss(weights):
        return jnp.mean((jnp.tanh(batch @ weights[0]) @ weights[1]) ** 2)

    return jax.grad(loss)(weights)


weights = [array((256, 1024), P(None, "model")), array((1024, 256), P("model", None))]
check(
    "perceptron",
    perceptron,
    [weights, array((64, 256), P("data", None))],
    summed(2 * 256 * 1024 // MODEL, DATA),
    summed(64 // DATA * 256, MODEL),
)


def ring(block):
    def turn(own, _):
        pairs = [(at, (at + 1) % MODEL) for at in range(MODEL)]
        return jnp.sin(lax.ppermute(own, "model", pairs)), None

    whole = lax.all_gather(lax.scan(turn, block, None, length=5)[0], "data", tiled=True)
    return lax.psum_scatter(whole, "model", tiled=True)


check(
    "ring",
    jax.shard_map(ring, mesh=MESH, in_specs=BOTH, out_specs=BOTH, check_vma=False),
    [array((32 * 8, 32), BOTH)],
    (DATA - 1) * 256,
    5 * 256 + DATA * 256 * (MODEL - 1) // MODEL,
)


def experts(tokens):
    routed = jnp.tanh(lax.all_to_all(tokens, "data", 0, 0, tiled=True))
    return lax.psum(lax.all_to_all(routed, "data", 0, 0, tiled=True), "model")


check(
    "experts",
    jax.shard_map(experts, mesh=MESH, in_specs=BOTH, out_specs=BOTH, check_vma=False),
    [array((32 * 16, 64), BOTH)],
    2 * 1024 * (DATA - 1) // DATA,
    summed(1024, MODEL),
)
