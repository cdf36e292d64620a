// A config with all its files loaded and all its defaults settled.
#pragma once

#include <filesystem>
#include <vector>

#include "core/config/config.hpp"
#include "core/engine/problem.hpp"
#include "core/mesh/mesh.hpp"
#include "core/scene/scene.hpp"
#include "core/support/errors.hpp"

namespace bumpfit {

/// The part of the mesh that moves. Its arrays run parallel to Problem::points.
struct Surface {
  Axis up = Axis::kZ;
  Box box;                          ///< of the whole mesh
  std::vector<Index> vertices;      ///< in the mesh
  std::vector<double> base;         ///< the height that the field is added to
  std::vector<Triangle> triangles;  ///< of points; none for a cloud
  double area = 0;                  ///< seen from above
  double spacing = 0;               ///< between neighbouring vertices, on average
  /// A fit of heights alone needs nothing of a generated rectangle but its points. Job::mesh,
  /// `base` and `triangles`, which would double its memory, are then empty until restore_grid().
  bool is_deferred = false;
};

struct Job {
  Config config;  ///< with the mesh's defaults written out
  Mesh mesh;
  Surface surface;
  Problem problem;
  std::vector<Scene> scenes;  ///< one per loss
  Field start;
};

enum class Purpose {
  kApply,  ///< the design as it is written
  kFit,    ///< needs bumps and losses; an offset or tilt that is left open starts at its best value
  kVerify,  ///< the mesh and the losses, and no field
  kProbe,   ///< as kFit, with an even array standing in for the bumps that would be grown
};

/// Throws InputError, and writes nothing.
Job load_job(Config config, Purpose purpose, Notes& notes);

/// The job's config with `field` in place of its bumps, offset and tilt.
Config config_with(const Job& job, const Field& field);

/// Every file that the config names.
std::vector<std::filesystem::path> input_files(const Config& config);

/// Adds a warning if any bump is too small for the mesh to show.
void check_radii(const Job& job, const Field& field, Notes& notes);

/// Throws an InputError about losses.`index``key`.
[[noreturn]] void fail_loss(const Job& job, std::size_t index, const std::string& key,
                            const std::string& problem);

}  // namespace bumpfit
