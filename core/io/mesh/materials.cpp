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

/// Returns the text of a material file, with its textures named as from `folder`.
std::string moved_materials(const fs::path& file, const fs::path& folder) {
  const std::string text = read_text(file);
  std::string moved;
  for (std::string_view rest = text; !rest.empty(); moved += '\n') {
    const std::string_view line = take_line(rest);
    // A texture's name may hold spaces, and follows its options.
    std::size_t start = line.find_first_of(" \t", line.find_first_not_of(" \t"));
    std::optional<fs::path> texture;
    const bool may_name_file =
        !trimmed(line).starts_with("newmtl") && !trimmed(line).starts_with('#');
    for (; may_name_file && start != std::string_view::npos;
         start = line.find_first_of(" \t", start + 1)) {
      texture = find_beside(file, std::string(trimmed(line.substr(start))));
      if (texture) break;
    }
    moved += texture ? fmt::format("{} {}", line.substr(0, start), path_from(folder, *texture))
                     : std::string(line);
  }
  return moved;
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
      if (const auto found = find_beside(file, name)) {
        name = plain_text(path_from(folder, *found));
        if (name.find_first_of(" #") == std::string::npos) continue;
        name = fmt::format("surface-materials-{}.mtl", copies.size() + 1);
        copies[name] = moved_materials(*found, folder);
      } else {
        notes.remarks.push_back(
            fmt::format("{}: its material file {} is missing; the export keeps the name",
                        file.string(), in_quotes(name)));
      }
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
