#include "core/job/fingerprint.hpp"

#include <fstream>

#include "core/config/write_config.hpp"
#include "core/job/job.hpp"
#include "core/support/hash.hpp"

namespace bumpfit {

std::uint64_t fingerprint(const Config& config) {
  Hash hash;
  hash.add(settings_text(config));
  for (const BumpConfig& bump : config.bumps) {
    const Radii radii = bump.radius.value_or(Radii{0, 0});
    hash.add(std::array<double, 9>{bump.center.x, bump.center.y, bump.amplitude.value_or(kInfinity),
                                   radii.u, radii.v, radii.elliptical ? 1.0 : 0.0, bump.angle,
                                   static_cast<double>(bump.fixed), bump.focal_length.value_or(0)});
  }
  std::vector<char> block(std::size_t{1} << 16);
  for (const std::filesystem::path& file : input_files(config)) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored)) continue;
    std::ifstream stream(file, std::ios::binary);
    while (stream.read(block.data(), static_cast<std::streamsize>(block.size())) ||
           stream.gcount() > 0)
      hash.add(std::span(block).first(stream.gcount()));
  }
  return hash.value();
}

}  // namespace bumpfit
