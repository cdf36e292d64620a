// Reads a spec from a config, and from the files that the config names.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/io/config/json_source.hpp"
#include "core/io/raster/number_array.hpp"
#include "core/setup/spec.hpp"

namespace bumpfit {

/// Changes from the command line, applied in this order.
struct Overrides {
  std::optional<std::string> mesh;
  std::optional<std::string> target;  ///< It replaces the first loss's target.
  std::vector<std::string> assignments;
  std::optional<int> steps;
  bool draft = false;  ///< The mesh, the detail and the pictures become half as fine.
};

JsonSource read_source(const std::filesystem::path& file, const Overrides& overrides);

/// It also reads a file of centers, but leaves the inputs without data. Throws InputError.
Spec parse_config(const Document& document);

/// These do the same, after migrating a result of an earlier version.
Spec read_config(Document& document);
Spec read_config(const std::filesystem::path& file, const Overrides& overrides = {});

/// Reads one bump from each row of a spreadsheet. If `units` is given, it gets those of the
/// header, and the angles become degrees. Throws InputError.
std::vector<BumpSpec> read_centers(const std::filesystem::path& file,
                                   std::optional<char> decimal_mark, CenterUnits* units = nullptr);

/// These stand for the files of those names.
using GivenInputs = std::map<std::string, std::variant<NumberArray, Mesh>>;

/// Fills the spec's inputs from the files that they name, and brings them into its units. Throws
/// InputError.
void read_inputs(Spec& spec, Notes& notes, const GivenInputs& given = {});

/// This is the one place where the lengths that inputs state become those of the job. It settles
/// `units`, and brings the mesh, the targets, their masks and the centers into it and onto one map.
/// A target keeps its stored heights, and its `units` then give their ratio to its positions.
/// Throws InputError.
void convert_units(Spec& spec, Notes& notes);

/// Returns how to read a mask or a matrix of amplitudes, which holds plain numbers.
RasterOptions plain_matrix(std::optional<char> decimal_mark);

/// Returns every file that the spec names.
std::vector<std::filesystem::path> input_files(const Spec& spec);
bool is_input(const Spec& spec, const std::filesystem::path& file);

}  // namespace bumpfit
