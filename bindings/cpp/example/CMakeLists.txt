cmake_minimum_required(VERSION 3.16)
project(fit_slopes LANGUAGES CXX)

find_package(bumpfit 0.1 REQUIRED)
add_executable(fit_slopes fit_slopes.cpp)
target_link_libraries(fit_slopes PRIVATE bumpfit::core)
