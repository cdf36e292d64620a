#include "core/output/output_folder.hpp"

#include <tbb/parallel_invoke.h>

#include <system_error>

#include "core/config/write_config.hpp"
#include "core/job/load_surface.hpp"
#include "core/mesh/materials.hpp"
#include "core/mesh/obj_reader.hpp"
#include "core/output/exports.hpp"
#include "core/output/preview.hpp"
#include "core/output/report.hpp"
#include "core/output/surface_file.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSurface = "surface.obj";
constexpr const char* kResult = "result.json";
constexpr const char* kHistory = "history.csv";
constexpr const char* kPreview = "preview.png";
constexpr const char* kReport = "report.json";

std::vector<std::string> output_names(const Config& config) {
  std::vector<std::string> names = export_names(config);
  names.insert(names.end(), {kSurface, kResult, kHistory, kPreview, kReport});
  return names;
}

Verification verify_surface(const Job& job, const Field& field, const fs::path& file,
                            Notes& notes) {
  const TopSurface exported(read_obj(file), job.surface.up);
  std::vector<Point> centers;
  centers.reserve(field.bumps.size());
  for (const Bump& bump : field.bumps) centers.push_back(bump.center);
  return verify(job, exported, centers, notes);
}

}  // namespace

void prepare_output_folder(const fs::path& folder, const Config& config) {
  std::error_code error;
  for (const std::string& name : output_names(config)) {
    std::vector<fs::path> inputs = input_files(config);
    // A result may be continued in place; any other config is an input like the rest.
    if (name != kResult) inputs.push_back(config.file);
    for (const fs::path& input : inputs) {
      if (!fs::equivalent(input, folder / name, error)) continue;
      throw InputError(
          input, "is an input, and the output would overwrite it; choose another folder with -o");
    }
    if (fs::is_directory(folder / name, error)) {
      throw InputError(folder / name,
                       "is a folder, in the way of an output; choose another with -o");
    }
  }
  try {
    fs::create_directories(folder);
    OutputFile probe(folder / kReport);
    probe.write("\n");
    probe.finish();
  } catch (const std::system_error& failure) {
    throw InputError(folder, fmt::format("cannot be the output folder ({}); choose another with -o",
                                         failure.code().message()));
  }
}

std::string write_outputs(const fs::path& folder, Job& job, Outcome& outcome, Notes& notes,
                          const Stopwatch& since_start) {
  restore_grid(job);
  // A result that is continued in place is the config that --resume needs.
  std::error_code ignored;
  const bool keeps_config = outcome.solution.stop_reason == StopReason::kInterrupted &&
                            fs::equivalent(job.config.file, folder / kResult, ignored);
  OutputFiles files;
  for (const std::string& name : output_names(job.config))
    files.try_emplace(
        name, folder / (name == kResult && keeps_config ? "result-interrupted.json" : name));
  warn_of_stale_exports(folder, files, notes);
  if (job.config.mesh.file) relink_materials(job.mesh, *job.config.mesh.file, folder, notes);
  const auto describe_run = [&] {
    write_config(config_with(job, outcome.solution.field), folder, files.at(kResult));
    write_history(job.problem, outcome.solution, files.at(kHistory));
    files.at(kPreview).write(preview_png(job, outcome));
  };
  const auto write_mesh = [&] { write_surface(job, outcome, files.at(kSurface), notes); };
  Notes export_notes;
  const auto write_others = [&] {
    write_exports(job, files.at(kSurface).draft(), files, outcome, export_notes);
  };
  if (job.config.has_pictures() || job.config.has_limits()) {
    write_mesh();
    tbb::parallel_invoke(write_others, [&] {
      outcome.verification =
          verify_surface(job, outcome.solution.field, files.at(kSurface).draft(), notes);
      describe_run();
    });
  } else {
    tbb::parallel_invoke(
        [&] {
          write_mesh();
          write_others();
        },
        describe_run);
  }
  std::ranges::move(export_notes.warnings, std::back_inserter(notes.warnings));
  std::string text = report_json(job, outcome, notes, since_start.seconds());
  files.at(kReport).write(text);
  for (auto& [name, file] : files) file.finish();
  for (auto& [name, file] : files) file.publish();
  return text;
}

}  // namespace bumpfit
