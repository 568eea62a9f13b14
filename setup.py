"""Compile each Cython kernel into its own extension module."""

import sys
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

# Without contraction the baseline and the vector code round alike. The other two flags let loops
# with comparisons and roots vectorise; neither changes a value.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-trapping-math", "-fno-math-errno"]

kernels = [
    Extension(
        f"fasteval._kernels.{source.stem}",
        [source.as_posix()],
        include_dirs=[numpy.get_include()],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION")],
        extra_compile_args=[] if sys.platform == "win32" else FLAGS,
    )
    for source in sorted(Path("src/fasteval/_kernels").glob("*.pyx"))
]
directives = {"language_level": 3, "boundscheck": False, "wraparound": False, "cdivision": True}

setup(
    ext_modules=cythonize(
        kernels, build_dir="build", include_path=["src"], compiler_directives=directives
    ),
    options={"build_ext": {"parallel": True}},
)
