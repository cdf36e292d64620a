#include "core/io/export/output_folder.hpp"

#include <fmt/format.h>

#include "core/base/memory.hpp"
#include "core/base/parallel.hpp"
#include "core/inspect/verdict.hpp"
#include "core/io/config/read_config.hpp"
#include "core/io/config/write_config.hpp"
#include "core/io/export/earlier_run.hpp"
#include "core/io/export/report.hpp"
#include "core/io/export/solid_files.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/preview/preview.hpp"
#include "core/io/raster/formats.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSurface = "surface.obj";
constexpr const char* kResult = "result.json";
constexpr const char* kDetailFile = "detail.npy";
constexpr const char* kHistory = "history.csv";
constexpr const char* kPreview = "preview.png";

/// The usual name is also a likely one for the user's own list, which must stay.
std::string table_name(const fs::path& folder, const Design& design) {
  return is_input(design.spec, folder / "bumps.csv") ? "bumps-result.csv" : "bumps.csv";
}

std::vector<std::string> output_names(const fs::path& folder, const Design& design) {
  std::vector<std::string> names = export_names(design);
  std::ranges::remove_copy(residual_names(design), std::back_inserter(names), std::string());
  names.insert(names.end(),
               {kSurface, kResult, kHistory, kPreview, kReport, table_name(folder, design)});
  if (design.spec.field.detail) names.emplace_back(kDetailFile);
  return names;
}

/// Returns the files of the earlier run that this one neither reads nor replaces. Warns of any
/// other that could pass for one of its exports.
std::vector<fs::path> stale_files(const fs::path& folder, const Design& design,
                                  const Json& replaced, Notes& notes) {
  const std::vector<fs::path> earlier = files_of_earlier_run(folder);
  std::vector<fs::path> stale;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    const std::string name = file.filename().string();
    if (replaced.contains(name) || is_input(design.spec, file) ||
        is_same_file(design.spec.name, file))
      continue;
    if (std::ranges::count(earlier, file) > 0) {
      stale.push_back(file);
    } else if (is_export_name(name)) {
      notes.warnings.push_back(file.string() +
                               " is not this run's, and is left alone as it may be yours");
    }
  }
  return stale;
}

}  // namespace

void prepare_output_folder(const fs::path& folder, const Design& design) {
  for (const fs::path& input : input_files(design.spec)) require_utf8(path_from(folder, input));
  require_export_libraries(design.spec);
  std::error_code error;
  for (const std::string& name : output_names(folder, design)) {
    std::vector<fs::path> inputs = input_files(design.spec);
    // A result may be continued in place; any other config is an input like the rest.
    if (name == kDetailFile && is_same_file(design.spec.name, folder / kResult))
      std::erase(inputs, design.spec.field.detail->file.name);
    if (name != kResult) inputs.emplace_back(design.spec.name);
    for (const fs::path& input : inputs) {
      if (is_same_file(input, folder / name))
        throw FolderError(input, "is an input, and the output would overwrite it");
    }
    if (fs::is_directory(folder / name, error))
      throw FolderError(folder / name, "is a folder, in the way of an output");
  }
  try {
    fs::create_directories(folder);
    OutputFile probe(folder / kReport);
    probe.write("\n");
    probe.finish();
  } catch (const std::system_error& failure) {
    throw FolderError(folder,
                      fmt::format("cannot be the output folder ({})", failure.code().message()));
  }
}

Written write_outputs(const fs::path& folder, const Design& design, const Result& result,
                      Notes& notes, const Stopwatch& since_start) {
  // A result that is continued in place is the config that its checkpoint belongs to.
  const bool keeps_config = result.stop_reason == StopReason::kInterrupted &&
                            is_same_file(design.spec.name, folder / kResult);
  const auto path_of = [&](const fs::path& name) {
    const bool is_kept = keeps_config && (name == kResult || name == kDetailFile);
    return folder / (is_kept ? name.stem().concat("-interrupted") += name.extension() : name);
  };
  OutputFiles files;
  for (const std::string& name : output_names(folder, design))
    files.try_emplace(name, path_of(name));
  release_free_memory();
  Mesh mesh = displace(design, result);
  for (const auto& [name, text] : relink_materials(mesh, design.spec.mesh.file.name, folder, notes))
    files.try_emplace(name, path_of(name)).first->second.write(text);

  Written written;
  OutputFile& surface = files.at(kSurface);
  const auto write_surface = [&] {
    write_obj(mesh, design.part_moves(),
              design.wrap ? std::nullopt : std::optional(design.domain.up), surface);
    surface.finish();
  };
  // A check reads an edited file back. A grid's file holds every bit of the mesh, and a limit on
  // the bumps alone has nothing to learn from one.
  const bool reads_back =
      design.wrap || (!design.spec.mesh.grid && design.problem.any([](const Term& term) {
        return term.needs_part() && !term.reads_bumps();
      }));
  if (reads_back) write_surface();
  // The check, the preview and the exports each need much memory, so they take turns.
  const std::vector<Point> centers = centers_of(result.field.bumps);
  written.verification =
      reads_back ? judge(design, read_obj(surface.draft()), centers, result.heights, notes)
                 : judge(design, mesh, centers, result.heights, notes);
  parallel_invoke(
      [&] {
        if (!reads_back) write_surface();
      },
      [&] {
        release_free_memory();
        Spec spec = spec_with(design, result.field);
        if (auto& detail = spec.field.detail) {
          detail->file.name = path_of(kDetailFile).string();
          files.at(kDetailFile).write(encode_npy(std::get<Raster>(detail->file.data)));
        }
        files.at(kResult).write(config_text(spec, folder));
        write_history(design.problem, result, files.at(kHistory));
        write_bump_table(design, result, files.at(table_name(folder, design)));
        write_residuals(design, mesh, written.verification, files);
        files.at(kPreview).write(preview_png(design, mesh, result, written.verification));
      });
  release_free_memory();
  Notes export_notes;
  ExportFigures figures =
      write_exports(design, result.field, mesh, surface.draft(), files, export_notes);
  std::ranges::move(export_notes.warnings, std::back_inserter(notes.warnings));
  // A solid's own faults follow from those of its top, if that has any.
  if (notes.failures.empty()) notes.failures = std::move(export_notes.failures);
  if (!notes.failures.empty()) {
    for (const std::string& name : export_names(design)) files.erase(name);
    figures.heightmap.reset();
  } else if (figures.solid) {
    written.solid = figures.solid;
    if (files.contains(kPartSheet))
      files.at(kPartSheet).write(part_sheet(design, *figures.solid, written.verification));
  }
  for (auto& [name, file] : files) {
    if (name != kReport) file.finish();
  }
  figures.files = manifest_of(files);
  const std::vector<fs::path> stale = stale_files(folder, design, figures.files, notes);
  written.report =
      report_json(design, result, written.verification, figures, notes, since_start.seconds());
  files.at(kReport).write(written.report);
  files.at(kReport).finish();

  for (const fs::path& file : stale) fs::remove(file);
  for (auto& [name, file] : files) file.publish();
  return written;
}

}  // namespace bumpfit
