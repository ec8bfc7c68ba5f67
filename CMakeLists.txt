cmake_minimum_required(VERSION 3.20...4.1)
project(fastnlg LANGUAGES CXX)

option(FASTNLG_PYTHON "Build the extension module" ON)
option(FASTNLG_CHECKS "Build the core's check program, tests/native" OFF)
set(FASTNLG_SANITIZE "" CACHE STRING "What to give to clang's -fsanitize=; see docs/safety.md")

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Threads REQUIRED)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS cpp/*.cpp)
file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
list(REMOVE_ITEM core_sources ${binding_sources})

# An object library, since kernels register themselves and a linker would drop them from an archive.
add_library(fastnlg_core OBJECT ${core_sources})
target_include_directories(fastnlg_core PUBLIC cpp)
target_link_libraries(fastnlg_core PUBLIC Threads::Threads)
if(MSVC)
  target_compile_options(fastnlg_core PUBLIC /W3 /utf-8 /fp:precise /bigobj /permissive-)
else()
  # A fused multiply-add rounds differently, and results must not depend on the CPU.
  target_compile_options(fastnlg_core PUBLIC -Wall -Wextra -ffp-contract=off)
endif()

# A launcher such as ccache saves more, and cannot cache what uses a precompiled header.
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  target_precompile_headers(fastnlg_core PRIVATE <algorithm> <array> <atomic> <cmath> <functional>
    <map> <memory> <optional> <stdexcept> <string> <variant> <vector>)
endif()

if(FASTNLG_SANITIZE)
  # The runtime is preloaded into Python, and lacks the two checks that need C++'s type information.
  target_compile_options(fastnlg_core PUBLIC -fsanitize=${FASTNLG_SANITIZE}
    -fno-sanitize=vptr,function -fno-sanitize-recover=all -gline-tables-only)
  target_compile_definitions(fastnlg_core PUBLIC _GLIBCXX_ASSERTIONS _GLIBCXX_SANITIZE_VECTOR)
endif()

if(FASTNLG_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED HINTS "${Python_SITELIB}/pybind11/share/cmake")
  pybind11_add_module(_native MODULE NO_EXTRAS ${binding_sources})
  target_link_libraries(_native PRIVATE fastnlg_core)
  install(TARGETS _native LIBRARY DESTINATION fastnlg)

  # Each file would compile pybind11 again, so they are compiled as one, each with a kBinding of its
  # own. Those that work per string or per call stay apart, where GCC inlines more freely.
  set_target_properties(_native PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 UNITY_BUILD_UNIQUE_ID kBinding)
  if(FASTNLG_SANITIZE)
    target_compile_options(_native PRIVATE -O0)
    # Or else the runtime's unchecked copies of std::vector's functions would stand in for ours.
    target_link_options(_native PRIVATE LINKER:-Bsymbolic)
  else()
    list(FILTER binding_sources INCLUDE REGEX "/(arrow_column|lm_queries|sentence|strings)\\.cpp$")
    set_source_files_properties(${binding_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    target_precompile_headers(_native PRIVATE <pybind11/pybind11.h>)
  endif()
endif()

if(FASTNLG_CHECKS)
  file(GLOB check_sources CONFIGURE_DEPENDS tests/native/*.cpp)
  add_executable(fastnlg_checks ${check_sources})
  target_link_libraries(fastnlg_checks PRIVATE fastnlg_core)
endif()
