#include <fmt/core.h>

#include "core/raster/formats.hpp"

namespace bumpfit {

std::string encode_npy(const Raster& raster) {
  constexpr std::size_t kHeaderBytes = 118;  // the data then starts at 128
  std::string header =
      fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {}), }}", raster.rows,
                  raster.columns);
  header.resize(kHeaderBytes - 1, ' ');
  std::string bytes = std::string("\x93NUMPY") + std::string{1, 0, kHeaderBytes, 0} + header + "\n";
  bytes.append(reinterpret_cast<const char*>(raster.values.data()),
               raster.values.size() * sizeof(double));
  return bytes;
}

}  // namespace bumpfit
