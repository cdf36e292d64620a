// The files beside a raster that say where it lies and what its values mean.
#pragma once

#include <filesystem>
#include <vector>

namespace bumpfit {

enum class SidecarKind { kWorldFile, kMetadata, kHeader, kMask };

struct Sidecar {
  SidecarKind kind;
  std::filesystem::path file;
};

/// Returns those that exist, under the names that GDAL looks for.
std::vector<Sidecar> sidecars_of(const std::filesystem::path& raster);

}  // namespace bumpfit
