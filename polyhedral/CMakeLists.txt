loopwright_layer(loopwright-polyhedral
  SOURCES Isl.cpp IslExprs.cpp Legality.cpp Model.cpp ModelPrinter.cpp NodeSafety.cpp Plan.cpp
          Remembered.cpp Solver.cpp Storage.cpp Witness.cpp
  USES loopwright-ir isl)

# For programs, which link isl's archive. The clang-tidy module's shared isl calls GMP directly, so
# its budgets count no multiplications.
add_library(loopwright-small-integers OBJECT SmallIntegers.cpp)
target_compile_options(loopwright-small-integers PRIVATE -O2)
target_include_directories(loopwright-small-integers PRIVATE ${PROJECT_SOURCE_DIR})
foreach(name set_si set add sub mul addmul submul divexact gcd)
  target_link_options(loopwright-small-integers INTERFACE LINKER:--wrap=__gmpz_${name})
endforeach()
