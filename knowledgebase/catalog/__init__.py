"""Facts about upstream tools: flags per release, GPUs, container images and packages.

Nothing is imported here, so that importing `containers` does not load the other modules.
"""
