cmake_minimum_required(VERSION 3.18...4.1)
project(fastnlg LANGUAGES CXX)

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
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED HINTS "${Python_SITELIB}/pybind11/share/cmake")

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS cpp/*.cpp)
file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
list(REMOVE_ITEM core_sources ${binding_sources})

# An object library, since kernels register themselves and a linker would drop them from an archive.
add_library(fastnlg_core OBJECT ${core_sources})
target_include_directories(fastnlg_core PUBLIC cpp)
target_link_libraries(fastnlg_core PUBLIC Threads::Threads)
if(MSVC)
  target_compile_options(fastnlg_core PUBLIC /W3 /utf-8 /fp:precise)
else()
  # A fused multiply-add rounds differently, and results must not depend on the CPU.
  target_compile_options(fastnlg_core PUBLIC -Wall -Wextra -ffp-contract=off)
endif()

pybind11_add_module(_native MODULE NO_EXTRAS ${binding_sources})
target_link_libraries(_native PRIVATE fastnlg_core)
target_precompile_headers(_native PRIVATE <pybind11/pybind11.h>)
install(TARGETS _native LIBRARY DESTINATION fastnlg)
