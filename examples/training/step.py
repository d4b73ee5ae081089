"""Prints the compiled HLO of one training step of a perceptron, sharded over 16 devices."""

import os

os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=16"
os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

MESH = Mesh(np.array(jax.devices()).reshape(4, 4), ("data", "model"))


def sharded(shape: tuple[int, int], *axes: str | None) -> jax.ShapeDtypeStruct:
    sharding = NamedSharding(MESH, PartitionSpec(*axes))
    return jax.ShapeDtypeStruct(shape, jnp.float32, sharding=sharding)


def loss(weights: list[jax.Array], batch: jax.Array) -> jax.Array:
    return jnp.mean((jnp.tanh(batch @ weights[0]) @ weights[1]) ** 2)


def step(weights: list[jax.Array], batch: jax.Array) -> list[jax.Array]:
    gradients = jax.grad(loss)(weights, batch)
    return [old - 0.1 * gradient for old, gradient in zip(weights, gradients)]


WEIGHTS = [sharded((4096, 16384), None, "model"), sharded((16384, 4096), "model", None)]
BATCH = sharded((32768, 4096), "data", None)
print(jax.jit(step).lower(WEIGHTS, BATCH).compile().as_text())
