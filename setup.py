"""Build the Cython kernels in ext/ as the private package `_fca_q`."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

KERNELS = Path("ext/_fca_q")
# Where an installed copy keeps each example bank, and where a clone does.
EXAMPLES = {
    f"fca_q.simulation.{name}": f"examples/{name}" for name in ("fractions", "word_problems")
}
CHECKED = bool(os.environ.get("FCA_Q_CHECKED"))  # keep bounds checks, for testing the kernels
# Sums may be reordered, so that they vectorise; infinities and NaN keep their meaning.
REORDER = ["-fno-math-errno", "-fno-trapping-math", "-fno-signed-zeros", "-fassociative-math"]
FLAGS = ["/O2"] if sys.platform == "win32" else ["-O3", "-g0", *REORDER]

setup(
    packages=[*find_packages(include=["fca_q*"]), "_fca_q", *EXAMPLES],
    package_dir={"_fca_q": KERNELS.as_posix(), **EXAMPLES},
    package_data={
        "": ["*.pyi"],  # lazy_loader reads the stubs at run time
        "fca_q": ["py.typed"],
        "fca_q.models.reports": ["templates/*"],
        "fca_q.render": ["templates/*"],
        "fca_q.sufficiency": ["templates/*"],
        "_fca_q": ["py.typed"],
        **{package: ["q.csv", "responses.csv"] for package in EXAMPLES},
    },
    include_package_data=False,
    ext_modules=cythonize(
        [
            Extension(
                f"_fca_q.{source.stem}",
                [source.as_posix()],
                extra_compile_args=[] if CHECKED else FLAGS,
            )
            for source in sorted(KERNELS.glob("*.pyx"))
        ],
        build_dir="build/checked" if CHECKED else "build/cython",
        include_path=["ext"],
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
