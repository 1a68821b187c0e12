from spack.package import *


class Rankwise(MakefilePackage):
    """Says which rank, which line and why when an MPI job crashes, hangs or crawls."""

    # Built from a checkout or an unpacked tarball, with `spack dev-build`.
    url = "file://rankwise-0.3.0.tar.gz"
    manual_download = True

    version("0.3.0")

    variant("hdf5", default=True, description="HDF5 conversion and the solver's checkpoints")
    variant("pictures", default=True, description="PNG and GIF output")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("help2man", type="build")
    depends_on("mpi")
    depends_on("elfutils")
    depends_on("jansson@2.13:")
    depends_on("libyaml")
    depends_on("zlib-api")
    depends_on("hdf5+mpi", when="+hdf5")
    depends_on("libpng", when="+pictures")
    depends_on("giflib", when="+pictures")
    depends_on("gdb", type="run")
    depends_on("parallel", type="run")

    @property
    def build_targets(self):
        hdf5 = int(self.spec.satisfies("+hdf5"))
        pictures = int(self.spec.satisfies("+pictures"))
        mpicc = self.spec["mpi"].mpicc
        return [f"MPICC={mpicc}", f"HDF5={hdf5}", f"PNG={pictures}", f"GIF={pictures}"]

    @property
    def install_targets(self):
        return ["install", f"PREFIX={self.prefix}", *self.build_targets]
