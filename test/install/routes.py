"""Tests one route to a first gradient, on a fresh installation:  routes.py BUILD ROUTE"""

import sys
import tempfile
from pathlib import Path

from install.project import C_MODEL, FORTRAN_MODEL, Project, Section, changed, expect, front_page, guide

BUILD = Path(sys.argv[1])
LISTS, COMMANDS = guide("find_package").block("cmake"), guide("find_package").block("sh")

# The same models, with the function in a file of its own.
C_HEAD, C_TAIL = changed(C_MODEL, "static ", "").split("int main")
C_FILES = {
    "log_det.c": C_HEAD,
    "model.c": f"#include <ligase/ligase.h>\ndouble log_det(size_t, const double *, void *);\nint main{C_TAIL}",
}
FORTRAN_HEAD, FORTRAN_TAIL = FORTRAN_MODEL.split("program main")
FORTRAN_FILES = {"log_det.f90": FORTRAN_HEAD, "model.f90": f"program main{FORTRAN_TAIL}"}

CXX_MODEL = """\
#include <ligase/ligase.hpp>
#include <cmath>
#include <cstdio>
#include <vector>
extern "C" void dpotrf_(const char *, const int *, double *, const int *, int *, size_t);
int main() {
  const auto log_det = [](std::vector<double> l) {
    int n = 2, info;
    dpotrf_("L", &n, l.data(), &n, &info, 1);
    return 2 * (std::log(l[0]) + std::log(l[3]));
  };
  const auto da = ligase::gradient(log_det, std::vector<double>{4, 2, 2, 5});
  std::printf("%g %g %g\\n", da[0], da[1], da[3]); // Prints 0.3125 -0.25 0.25
}
"""


def lists_for(language: str, sources: str, target: str = "Ligase::Ligase") -> str:
    lists = changed(LISTS, "(model C)", f"(model {language})")
    return changed(changed(lists, "model.c", sources), "Ligase::Ligase", target)


def commands_for(options: str) -> str:
    return "rm -rf build\n" + changed(COMMANDS, "-DCMAKE_C_COMPILER=clang-22", options)


def by_hand(p: Project) -> None:
    p.write({"model.c": C_MODEL})
    p.check(guide("By hand").block("sh"))
    for heading in ("Fortran", "Enzyme's module"):
        model = Section("docs/fortran.md", heading).block("fortran")
        p.write({"model.f90": model})
        p.check(Section("docs/fortran.md", "Fortran").block("sh"), model)


def find_package(p: Project) -> None:
    p.write({"model.c": C_MODEL, "CMakeLists.txt": LISTS})
    p.check(COMMANDS)


def readme(p: Project) -> None:
    """The README alone is enough. Its routes that build a plugin are the guide's, which fetch.py runs."""
    first = front_page("A first gradient")
    p.write({"model.c": first.block("c"), "CMakeLists.txt": first.block("cmake")})
    *building, installing = front_page("Install").block("sh").splitlines()
    p.prefix = p.folder.parent / "chosen"
    p.run(changed(installing, " build ", f" {BUILD} "))
    p.check(first.block("sh"))
    p.check(front_page("Without CMake").block("sh"))

    expect(set(building) <= set(guide("Build and install").block("sh").splitlines()), "the commands differ")
    fetching = front_page("Without installing").block("cmake")
    lists = changed(first.block("cmake"), "find_package(Ligase 0.1 REQUIRED)\n", fetching)
    expect((first.block("c"), lists) == (C_MODEL, guide("FetchContent").block("cmake")), "the projects differ")


def build_folder(p: Project) -> None:
    p.prefix = BUILD
    by_hand(p)
    find_package(p)


def languages(p: Project) -> None:
    lists = lists_for("CXX", "model.cpp") + "target_compile_features(model PRIVATE cxx_std_20)\n"
    p.write({"model.cpp": CXX_MODEL, "CMakeLists.txt": lists})
    p.check(commands_for("-DCMAKE_CXX_COMPILER=clang++-22"), CXX_MODEL)
    p.write({**FORTRAN_FILES, "CMakeLists.txt": lists_for("Fortran", "model.f90 log_det.f90", "Ligase::LTO")})
    p.check(commands_for("-DCMAKE_Fortran_COMPILER=flang-22 -G Ninja"), FORTRAN_MODEL)


def rebuilds(p: Project) -> None:
    """Objects follow the plugin, and nothing else makes them stale."""
    lists = lists_for("C Fortran", "model.c") + "add_executable(other model.f90)\n"
    lists += "target_link_libraries(other PRIVATE Ligase::Ligase openblas)\n"
    p.write({"model.c": C_MODEL, "model.f90": FORTRAN_MODEL, "CMakeLists.txt": lists})
    for generator in ("Ninja", "'Unix Makefiles'"):
        p.check(commands_for(f"-DCMAKE_C_COMPILER=clang-22 -DCMAKE_Fortran_COMPILER=flang-22 -G {generator}"))
        output = p.run("cmake --build build")
        expect(" object " not in output, "nothing should be compiled", output)
        output = p.check("echo >> $PREFIX/lib/Ligase.so; cmake --build build; build/other", FORTRAN_MODEL)
        expect("C object" in output and "Fortran object" in output, "both should be compiled", output)


def lto(p: Project) -> None:
    library = "add_library(part STATIC log_det.c)\ntarget_link_libraries(part PRIVATE {})\n"
    library += "target_link_libraries(model PRIVATE part)\n"
    for target, options, lines in [
        ("Ligase::LTO", "", ""),
        ("Ligase::Ligase", "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON", ""),
        ("Ligase::Ligase", "-DCMAKE_BUILD_TYPE=Release -DCMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE=ON", ""),
        ("Ligase::Ligase", "", 'string(APPEND CMAKE_C_FLAGS " -flto=thin")'),
        ("Ligase::Ligase", "", "set_property(TARGET model part PROPERTY COMPILE_OPTIONS -flto)"),
    ]:
        p.write({**C_FILES, "CMakeLists.txt": lists_for("C", "model.c", target) + library.format(target) + lines})
        p.check(commands_for(f"-DCMAKE_C_COMPILER=clang-22 {options}"))
    p.write({"CMakeLists.txt": lists_for("C", "model.c log_det.c")})
    p.check_refusal(commands_for("-DCMAKE_C_COMPILER=clang-22"), "cannot differentiate.*log_det")


def refusals(p: Project) -> None:
    objection = "Ligase is a plugin for clang and flang 22, but the "
    p.write({"model.c": C_MODEL, "CMakeLists.txt": LISTS})
    p.check_refusal(
        commands_for("-DCMAKE_C_COMPILER=gcc"), objection + "C compiler is GNU .* -DCMAKE_C_COMPILER=clang-22"
    )
    p.check_refusal(commands_for("-DCMAKE_C_COMPILER=clang-19"), objection + "C compiler is Clang 19")

    mixed = "-DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=g++"
    later = "enable_language(CXX)\ntarget_sources(model PRIVATE plain.cpp)\n"
    p.write({"plain.cpp": "int plain;\n", "CMakeLists.txt": LISTS + later})
    p.check_refusal(commands_for(mixed), objection + r"C\+\+ compiler is GNU")
    p.check(commands_for(f"{mixed} -DLIGASE_LANGUAGES=C"))

    subproject = f'add_subdirectory("{Path(__file__).parents[2]}" ligase)'
    p.write({"CMakeLists.txt": changed(LISTS, "find_package(Ligase 0.1 REQUIRED)", subproject)})
    p.check_refusal(commands_for("-DCMAKE_C_COMPILER=gcc"), objection + "C compiler is GNU")


def make(p: Project) -> None:
    makefile, commands = guide("Make").block("make"), guide("Make").block("sh")
    p.write({"model.c": C_MODEL, "Makefile": makefile})
    p.check(commands)
    output = p.check("touch $PREFIX/lib/Ligase.so\n" + commands)
    expect("model.c" in output, "it should be compiled again", output)

    flags = "$(PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig pkg-config --cflags --libs ligase-lto)"
    p.write({**C_FILES, **FORTRAN_FILES})
    p.check(f"clang-22 -O2 {flags} model.c log_det.c -lopenblas -lm && ./a.out")
    p.check(f"flang-22 -O2 {flags} log_det.f90 model.f90 -lopenblas && ./a.out", FORTRAN_MODEL)


def enzyme(p: Project) -> None:
    section = guide("A CMake project written for Enzyme")
    p.write({"model.c": C_MODEL, "CMakeLists.txt": section.block("cmake")})
    p.check(section.block("sh"))
    lists = changed(changed(section.block("cmake"), "ClangEnzyme", "LLDEnzyme"), "model.c", "model.c log_det.c")
    p.write({**C_FILES, "CMakeLists.txt": lists})
    p.check(section.block("sh"))

    # Nothing lies where Enzyme's own files do, or where a search for them would look.
    strays = [path for path in p.prefix.rglob("[Ee]nzyme*") if not path.is_relative_to(p.prefix / "lib" / "ligase")]
    expect(all(path.suffix == ".md" for path in strays), f"these could clash: {strays}")
    output = p.run("cmake -B other -DCMAKE_C_COMPILER=clang-22 -DCMAKE_PREFIX_PATH=$PREFIX || true")
    expect(str(p.prefix) not in output + p.run("grep Enzyme_DIR other/CMakeCache.txt"), "it was found", output)


def debian(p: Project) -> None:
    p.run(f"cpack --config {BUILD}/CPackConfig.cmake; dpkg-deb --extract ligase_*.deb root")
    needs = {each.split()[0] for each in p.run("dpkg-deb --field ligase_*.deb Depends").split(",")}
    expect(needs >= {"clang-22", "lld-22", "libc6", "libstdc++6"}, f"it depends on {needs}")
    p.run("apt-get install --simulate ./ligase_*.deb")
    p.prefix = p.folder / "root" / "usr"
    by_hand(p)
    find_package(p)


ROUTES = [by_hand, find_package, readme, build_folder, languages, rebuilds, lto, refusals, make, enzyme, debian]

with tempfile.TemporaryDirectory() as scratch:
    project = Project(Path(scratch, "project"), Path(scratch, "moved"))
    project.folder.mkdir()
    project.run(f"cmake --install {BUILD} --prefix ../installed; mv ../installed $PREFIX")
    {route.__name__: route for route in ROUTES}[sys.argv[2]](project)
