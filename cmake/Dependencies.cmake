# Asking for "19" fails LLVM's version check, and asking for no version may find an older LLVM.
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
find_library(CLANG_CPP_LIBRARY NAMES clang-cpp libclang-cpp.so.19.1 HINTS ${LLVM_LIBRARY_DIR}
             NO_DEFAULT_PATH REQUIRED)
find_library(ISL_ARCHIVE libisl.a REQUIRED)
find_library(ISL_SHARED libisl.so REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)
find_package(Threads REQUIRED)
# isl spends a quarter of its time in the C library's allocator.
find_library(MIMALLOC_LIBRARY mimalloc REQUIRED)

add_library(llvm-support INTERFACE)
target_include_directories(llvm-support SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(llvm-support INTERFACE LLVM)

add_library(clang-tooling INTERFACE)
target_link_libraries(clang-tooling INTERFACE ${CLANG_CPP_LIBRARY} llvm-support)

find_library(CLANG_TIDY_ARCHIVE clangTidy HINTS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)
add_library(clang-tidy-library INTERFACE)
target_link_libraries(clang-tidy-library INTERFACE ${CLANG_TIDY_ARCHIVE} clang-tooling)
set(CLANG_RESOURCE_DIR ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR})

# libLLVM exports Polly's own copy of isl, and mixing the two crashes. Link all of ours and hide it.
add_library(isl INTERFACE)
target_link_libraries(isl INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${ISL_ARCHIVE}>" ${GMP_LIBRARY}
                                    Threads::Threads)
target_link_options(isl INTERFACE LINKER:--exclude-libs,libisl.a)

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld HAVE_LLD)
if(HAVE_LLD)
  add_link_options(-fuse-ld=lld)
endif()
