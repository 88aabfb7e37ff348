from hare_cli.store.manifest import Manifest


def present_weights(manifest: Manifest) -> str:
    return manifest.weights
