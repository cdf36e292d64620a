#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/io/files/input_file.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/mesh/obj_statements.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> find_beside(const fs::path& file, std::string name) {
  if (name.size() > 2 && name.starts_with('"') && name.ends_with('"'))
    name = name.substr(1, name.size() - 2);
  std::ranges::replace(name, '\\', '/');
  std::error_code ignored;
  const fs::path found = file.parent_path() / name;
  return fs::is_regular_file(found, ignored) ? std::optional(found) : std::nullopt;
}

bool names_texture(std::string_view keyword) {
  return keyword.starts_with("map_") || keyword == "bump" || keyword == "disp" ||
         keyword == "decal" || keyword == "refl" || keyword == "norm";
}

/// Returns the materials that a file defines, with their textures named as from `folder`. An OBJ
/// may name any file on the machine, so nothing else of it is carried over.
std::string moved_materials(const fs::path& file, const fs::path& folder) try {
  constexpr std::uintmax_t kMostMaterialBytes = std::uintmax_t{1} << 30;
  constexpr auto kProperties = std::to_array<std::string_view>(
      {"ka", "kd",    "ks",        "ke", "kt", "km", "tf", "tr",  "ns",    "ni",
       "d",  "illum", "sharpness", "pr", "pm", "ps", "pc", "pcr", "aniso", "anisor"});
  const std::string text = read_text(file, kMostMaterialBytes);
  std::string moved;
  std::vector<std::string_view> words;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = take_line(rest);
    split_words(line, words);
    const std::string keyword = words.empty() ? "" : lowered(words[0]);
    const bool is_property = names_texture(keyword) || std::ranges::count(kProperties, keyword) > 0;
    if (keyword != "newmtl" && (moved.empty() || !is_property)) continue;
    // A texture's name may hold spaces, and follows its options.
    std::size_t start = line.find_first_of(" \t", line.find_first_not_of(" \t"));
    std::optional<fs::path> texture;
    for (; names_texture(keyword) && start != std::string_view::npos;
         start = line.find_first_of(" \t", start + 1)) {
      texture = find_beside(file, std::string(trimmed(line.substr(start))));
      if (texture) break;
    }
    moved += texture ? fmt::format("{} {}", line.substr(0, start), path_from(folder, *texture))
                     : std::string(line);
    moved += '\n';
  }
  return moved;
} catch (const InputError&) {
  return {};
}

}  // namespace

std::map<std::string, std::string> relink_materials(Mesh& mesh, const fs::path& file,
                                                    const fs::path& folder, Notes& notes) {
  std::map<std::string, std::string> copies;
  std::string& text = mesh.source;
  for (std::size_t at = text.find("mtllib"); at != std::string::npos;
       at = text.find("mtllib", at + 1)) {
    const std::size_t start = text.rfind('\n', at) + 1;
    ObjStatements statement(std::string_view(text).substr(start));
    statement.next();
    at = std::max(at, start + statement.raw().size() - 1);
    if (statement.keyword() != "mtllib") continue;
    // The line holds one name with spaces, or several without.
    std::vector<std::string> names = {fmt::format("{}", fmt::join(statement.arguments(), " "))};
    if (!find_beside(file, names[0]))
      names.assign(statement.arguments().begin(), statement.arguments().end());
    for (std::string& name : names) {
      const std::optional<fs::path> found = find_beside(file, name);
      const std::string materials = found ? moved_materials(*found, folder) : "";
      if (materials.empty()) {
        notes.remarks.push_back(
            fmt::format("{}: its material file {} {}; the export keeps the name", file.string(),
                        in_quotes(name), found ? "defines no material" : "is missing"));
        continue;
      }
      name = plain_text(path_from(folder, *found));
      if (name.find_first_of(" #") == std::string::npos) continue;
      name = fmt::format("surface-materials-{}.mtl", copies.size() + 1);
      copies[name] = materials;
    }
    const std::string line =
        fmt::format("mtllib {}{}{}", fmt::join(names, " "), statement.comment().empty() ? "" : " ",
                    statement.comment());
    text.replace(start, statement.raw().size(), line);
    at = start + line.size() - 1;
  }
  return copies;
}

}  // namespace bumpfit
