# scripts/lint loads this into clang-tidy, which supplies Clang's symbols.
add_library(lint-own-code MODULE OwnCode.cpp)
target_include_directories(lint-own-code SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
loopwright_use_headers(lint-own-code clang)
