cmake_minimum_required(VERSION 3.24)
project(nd4wasm CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(ND_XSIMD_INCLUDE "" CACHE PATH "Folder that holds xsimd/xsimd.hpp; fetched if empty")
if(NOT ND_XSIMD_INCLUDE)
  include(FetchContent)
  FetchContent_Declare(xsimd GIT_REPOSITORY https://github.com/xtensor-stack/xsimd.git
                       GIT_TAG 14.2.0 GIT_SHALLOW ON SOURCE_SUBDIR include)
  FetchContent_MakeAvailable(xsimd)
  set(ND_XSIMD_INCLUDE ${xsimd_SOURCE_DIR}/include)
endif()

set(ND_EIGEN_INCLUDE "" CACHE PATH "Folder that holds Eigen/Core; fetched if empty")
if(NOT ND_EIGEN_INCLUDE)
  include(FetchContent)
  FetchContent_Declare(eigen GIT_REPOSITORY https://gitlab.com/libeigen/eigen.git
                       GIT_TAG 5.0.1 GIT_SHALLOW ON SOURCE_SUBDIR Eigen)
  FetchContent_MakeAvailable(eigen)
  set(ND_EIGEN_INCLUDE ${eigen_SOURCE_DIR})
endif()

set(ND_FLATBUFFERS_INCLUDE "" CACHE PATH "Folder that holds flatbuffers/table.h; fetched if empty")
if(NOT ND_FLATBUFFERS_INCLUDE)
  include(FetchContent)
  FetchContent_Declare(flatbuffers GIT_REPOSITORY https://github.com/google/flatbuffers.git
                       GIT_TAG v25.12.19 GIT_SHALLOW ON SOURCE_SUBDIR include)
  FetchContent_MakeAvailable(flatbuffers)
  set(ND_FLATBUFFERS_INCLUDE ${flatbuffers_SOURCE_DIR}/include)
endif()

include_directories(src)
# Contraction would change seeded samples, and whether [[1, 2], [3, 6]] is singular.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -ffp-contract=off
                    -fno-math-errno -fno-strict-aliasing)

if(EMSCRIPTEN)
  add_compile_options(-msimd128 -fwasm-exceptions -Wno-version-check -DNDEBUG)
  # The module never exits, and its allocator knows each block's size.
  add_compile_options(-fno-c++-static-destructors -fno-sized-deallocation)
  # Engines unroll small loops themselves, so only a loop of a known length is worth its bytes.
  add_compile_options("SHELL:-mllvm -unroll-runtime=false")
else()
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  # Sanitizers keep some loops from the vectorisation that a pragma asks for.
  add_compile_options(${sanitizers} -O1 -gline-tables-only -Wno-pass-failed)
  add_link_options(${sanitizers})
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_compile_options(-msse4.2) # 128-bit vectors, as in WebAssembly
    add_compile_options(-Wno-psabi) # a wider vector is never passed to code that is built for AVX
  endif()
endif()

file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/kernels/*.cpp)
# Every op call runs through these, so they are built for speed.
file(GLOB per_call_sources CONFIGURE_DEPENDS src/core/*.cpp src/array/*.cpp
     src/program/execution.cpp src/program/task.cpp src/primitives/control/loop_task.cpp)
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
list(REMOVE_ITEM library_sources ${kernel_sources} ${per_call_sources})

# The files in which multiply_add() may fuse. They alone differ between the variants.
set(fusing_sources conv/depthwise conv/depthwise_3x3 conv/multiply_indexed
                   decompositions/vectors linalg/gemm_packed
                   linalg/gemm_small linalg/gemm_thin linalg/strips
                   linalg/triangular_solve math/elementary
                   narrow/blocks narrow/few_rows narrow/halves narrow/transposed
                   nn/attention variant)
list(TRANSFORM fusing_sources REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/kernels/\\0.cpp")
list(REMOVE_ITEM kernel_sources ${fusing_sources})

add_library(kernels OBJECT ${kernel_sources})
target_include_directories(kernels SYSTEM PUBLIC ${ND_XSIMD_INCLUDE})
set_source_files_properties(src/kernels/decompositions/tridiagonal.cpp PROPERTIES
                            COMPILE_OPTIONS "-isystem${ND_EIGEN_INCLUDE}")
set_source_files_properties(src/import/flat_table.cpp PROPERTIES
                            COMPILE_OPTIONS "-isystem${ND_FLATBUFFERS_INCLUDE}")
add_library(per_call OBJECT ${per_call_sources})
add_library(library OBJECT ${library_sources})
target_include_directories(library SYSTEM PRIVATE node_modules/protozero/include)

# Most of a file's compile time goes to these.
set(standard_headers <algorithm> <array> <bit> <cmath> <cstring> <limits> <numbers> <numeric>
                     <optional> <span> <string> <string_view> <unordered_map> <variant> <vector>)
# A precompiled header names its own folder, so ccache must not share it between checkouts. It can
# share the files that use it, if a .sum file stands for the header.
list(APPEND CMAKE_CXX_COMPILE_OPTIONS_CREATE_PCH -frandom-seed=${PROJECT_BINARY_DIR})
function(precompile target)
  target_precompile_headers(${target} PRIVATE ${standard_headers} ${ARGN})
  file(WRITE ${PROJECT_BINARY_DIR}/CMakeFiles/${target}.dir/cmake_pch.hxx.pch.sum
       "${standard_headers} ${ARGN}")
endfunction()
precompile(kernels <xsimd/xsimd.hpp>)
precompile(per_call)
precompile(library)

if(EMSCRIPTEN)
  file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
  add_library(bindings OBJECT ${binding_sources})

  target_compile_options(kernels PRIVATE -O3 -fno-rtti)
  target_compile_options(per_call PRIVATE -O2 -fno-rtti)
  target_compile_options(library PRIVATE -Oz -fno-rtti)
  target_compile_options(bindings PRIVATE -Os -fno-rtti)
  target_compile_definitions(bindings PRIVATE EMSCRIPTEN_HAS_UNBOUND_TYPE_NAMES=0)
  # These are not on the path of a typed function.
  set_source_files_properties(bindings/custom_op.cpp bindings/graph_description.cpp
                              bindings/export.cpp
                              bindings/graph_members.cpp bindings/import.cpp bindings/members.cpp
                              bindings/op_classes.cpp bindings/op_members.cpp bindings/samediff.cpp
                              PROPERTIES COMPILE_OPTIONS -Oz)
  # These plan and write a fused loop's code, once.
  set_source_files_properties(src/kernels/fused/assembler.cpp src/kernels/fused/emitter.cpp
                              src/kernels/fused/formulas.cpp src/kernels/fused/schedule.cpp
                              PROPERTIES COMPILE_OPTIONS -Oz SKIP_PRECOMPILE_HEADERS ON)
  set_source_files_properties(bindings/heap.cpp bindings/pool.cpp PROPERTIES COMPILE_OPTIONS -O2)
  set_source_files_properties(src/kernels/parallel.cpp PROPERTIES COMPILE_OPTIONS -matomics
                              SKIP_PRECOMPILE_HEADERS ON)

  add_link_options(
    -msimd128 -fwasm-exceptions -fno-rtti -Wno-version-check --no-entry
    -sMODULARIZE -sEXPORT_ES6 -sFILESYSTEM=0 -sSTACK_SIZE=1MB
    # The package fetches the module and makes its memory, so one glue file serves Node too.
    -sENVIRONMENT=web -sIMPORTED_MEMORY -sINCOMING_MODULE_JS_API=instantiateWasm,wasmMemory
    -sINITIAL_MEMORY=4MB -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB
    # The heap never shrinks, so it grows in small steps.
    -sMEMORY_GROWTH_GEOMETRIC_STEP=0.02
    # Emitted code joins the table of functions.
    -sALLOW_TABLE_GROWTH
    # See bindings/heap.h.
    -sMALLOC=none
    # Embind without eval, for pages under a strict Content Security Policy.
    -sDYNAMIC_EXECUTION=0 -sEMBIND_AOT
    # TextDecoder refuses shared memory.
    -sTEXTDECODER=0)

  foreach(variant simd relaxed)
    add_library(${variant}_kernels OBJECT ${fusing_sources})
    target_include_directories(${variant}_kernels SYSTEM PRIVATE ${ND_XSIMD_INCLUDE})
    target_compile_options(${variant}_kernels PRIVATE -O3)
  endforeach()
  target_compile_options(relaxed_kernels PRIVATE -mrelaxed-simd)

  # The module of nd4wasm/core links bindings/core.cpp in place of the files that reach the foreign
  # ops, the importers and the exporters. The linker then drops all of those.
  set(left_out_of_core "/(ops/foreign|bindings/(import|export)[a-z_]*)\\.cpp")
  set(left_out_of_full "/bindings/core\\.cpp")

  function(add_module name entry variant optimization)
    add_executable(${name})
    foreach(part ${variant}_kernels bindings kernels per_call library)
      target_sources(${name} PRIVATE
                     "$<FILTER:$<TARGET_OBJECTS:${part}>,EXCLUDE,${left_out_of_${entry}}>")
    endforeach()
    target_link_libraries(${name} PRIVATE embind)
    target_link_options(${name} PRIVATE ${optimization})
    set_target_properties(${name} PROPERTIES OUTPUT_NAME nd4wasm RUNTIME_OUTPUT_DIRECTORY ${name})
  endfunction()

  # Binaryen inlines only tiny functions, since whole ones repeat each other better in gzip. The
  # linker leaves strings unmerged, and Binaryen the data in one piece, so that scripts/shrink can
  # blank the ops' descriptions.
  set(binaryen_options one-caller-inline-max-function-size=8,skip-pass=memory-packing)
  set(release -Os -Wl,-O0 -sBINARYEN_EXTRA_PASSES=${binaryen_options})
  foreach(variant simd relaxed)
    add_module(${variant} full ${variant} "${release}")
    add_module(core-${variant} core ${variant} "${release}")
  endforeach()
  # The same objects without Binaryen's passes, which take most of a link's time.
  add_module(dev full simd "-O1;--profiling-funcs")
  add_module(core-dev core simd "-O1;--profiling-funcs")
else()
  find_package(GTest REQUIRED)
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/native/*.cpp)
  list(FILTER test_sources EXCLUDE REGEX "/tests/native/threads/")
  target_sources(kernels PRIVATE ${fusing_sources})
  # The tests and the fuzzer share these objects. Counting a kernel's branches would only slow it.
  target_compile_options(library PRIVATE -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp
                                         -D_GLIBCXX_ASSERTIONS)
  add_executable(native_tests ${test_sources})
  precompile(native_tests <gtest/gtest.h>)
  target_link_libraries(native_tests PRIVATE kernels per_call library GTest::gtest_main)

  # ThreadSanitizer cannot share a program with ASan, so the pool has a small one of its own.
  find_package(Threads REQUIRED)
  file(GLOB core_sources CONFIGURE_DEPENDS src/core/*.cpp)
  add_executable(thread_tests tests/native/threads/pool_test.cpp src/kernels/parallel.cpp
                              ${core_sources})
  target_compile_options(thread_tests PRIVATE -fno-sanitize=all -fsanitize=thread)
  target_link_options(thread_tests PRIVATE -fno-sanitize=all -fsanitize=thread)
  target_link_libraries(thread_tests PRIVATE GTest::gtest_main Threads::Threads)

  file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/native/*.cpp)
  add_executable(fuzzer ${fuzz_sources} tests/native/calls/argument_maker.cpp
                        tests/native/calls/examples.cpp)
  set_source_files_properties(tests/native/calls/examples.cpp PROPERTIES COMPILE_DEFINITIONS
                              ND_ND4J_CALLS="${PROJECT_SOURCE_DIR}/scripts/fixtures/nd4j-calls")
  target_include_directories(fuzzer SYSTEM PRIVATE node_modules/protozero/include)
  target_link_libraries(fuzzer PRIVATE kernels per_call library)
  # See memory_cap.cpp.
  set(capped malloc _Znwm _Znam _ZN2nd21checked_element_countERKNS_4DimsEb)
  list(TRANSFORM capped PREPEND LINKER:--wrap=)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer ${capped})
endif()
