// libzip pulls the model's text piece by piece, so that only the packed file is ever held whole.
#include <fmt/format.h>
#include <zip.h>

#include <array>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "core/base/unit_names.hpp"
#include "core/io/mesh/mesh_file.hpp"

namespace bumpfit {
namespace {

constexpr const char* kModelMember = "3D/3dmodel.model";
constexpr std::string_view kContentTypes = R"(<?xml version="1.0" encoding="UTF-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="model" ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/>
</Types>
)";
constexpr std::string_view kRelationships = R"(<?xml version="1.0" encoding="UTF-8"?>
<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Id="model" Target="/3D/3dmodel.model" Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/>
</Relationships>
)";
constexpr std::string_view kModelStart = R"(<?xml version="1.0" encoding="UTF-8"?>
<model unit="{}" xml:lang="en-US" xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02">
<metadata name="Application">bumpfit</metadata>
<resources><object id="1" type="model"><mesh>
<vertices>
)";
constexpr std::string_view kModelEnd = R"(</triangles>
</mesh></object></resources>
<build><item objectid="1" transform="1 0 0 0 1 0 0 0 1 {} {} {}"/></build>
</model>
)";

class ModelText {
 public:
  ModelText(const Mesh& mesh, double metres, const Vec3& offset) : mesh_(mesh), offset_(offset) {
    const std::string_view unit = std::ranges::min(kUnitsOf3mf, {}, [&](std::string_view name) {
      return std::abs(std::log(metres / metres_in(name).value()));
    });
    factor_ = unit_factor(metres, metres_in(unit).value());
    start_ = fmt::format(kModelStart, unit);
    for (std::size_t piece = 0; piece < pieces(); ++piece) {
      append(piece);
      size_ += text_.size();
      text_.clear();
    }
  }

  /// This is a source of libzip's that can be read once.
  static zip_int64_t serve(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    if (command == ZIP_SOURCE_SUPPORTS) return ZIP_SOURCE_SUPPORTS_READABLE;
    ModelText& text = *static_cast<ModelText*>(self);
    if (command == ZIP_SOURCE_READ) return static_cast<zip_int64_t>(text.take(data, size));
    if (command != ZIP_SOURCE_STAT) return 0;
    zip_stat_t& facts = *static_cast<zip_stat_t*>(data);
    facts.size = text.size_;
    facts.valid |= ZIP_STAT_SIZE;
    return sizeof facts;
  }

 private:
  /// The pieces are the vertices, and then the triangles.
  [[nodiscard]] std::size_t pieces() const { return mesh_.positions.size() + mesh_.face_count(); }

  std::size_t take(void* data, std::size_t most) {
    while (text_.size() < most && next_ < pieces()) append(next_++);
    const std::size_t size = std::min(most, text_.size());
    std::memcpy(data, text_.data(), size);
    std::memmove(text_.data(), text_.data() + size, text_.size() - size);
    text_.resize(text_.size() - size);
    return size;
  }

  void append(std::size_t piece) {
    const fmt::appender out(text_);
    if (piece == 0) text_.append(start_);
    if (piece < mesh_.positions.size()) {
      const auto [x, y, z] = stl_floats(factor_ * (mesh_.positions[piece] - offset_));
      fmt::format_to(out, FMT_COMPILE("<vertex x=\"{}\" y=\"{}\" z=\"{}\"/>\n"), x, y, z);
      return;
    }
    const std::size_t face = piece - mesh_.positions.size();
    if (face == 0) text_.append(std::string_view("</vertices>\n<triangles>\n"));
    fmt::format_to(out, FMT_COMPILE("<triangle v1=\"{}\" v2=\"{}\" v3=\"{}\"/>\n"),
                   mesh_.face(face)[0], mesh_.face(face)[1], mesh_.face(face)[2]);
    if (face + 1 < mesh_.face_count()) return;
    const Vec3 place = factor_ * offset_;
    fmt::format_to(out, kModelEnd, place[0], place[1], place[2]);
  }

  const Mesh& mesh_;
  Vec3 offset_;
  double factor_ = 1;
  std::string start_;
  std::size_t size_ = 0;  ///< Without it libzip would write ZIP64, which older readers refuse.
  std::size_t next_ = 0;
  fmt::memory_buffer text_;
};

}  // namespace

void write_3mf(const Mesh& mesh, double metres, const Vec3& offset, OutputFile& out) {
  // The higher levels of deflate take several times as long, for a few percent.
  constexpr zip_uint32_t kFastestLevel = 1;
  // This is 1 January 1980 as DOS stores it, so that the same part gives the same bytes.
  constexpr zip_uint16_t kFirstDate = 33;
  const auto require = [&](bool has_worked) {
    if (!has_worked) throw std::runtime_error("cannot pack " + out.name());
  };
  ModelText model(mesh, metres, offset);
  const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> packed(
      zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open_from_source(packed.get(), ZIP_TRUNCATE, nullptr), zip_discard);
  require(archive != nullptr);
  zip_source_keep(packed.get());
  const auto add = [&](const char* name, zip_source_t* source) {
    const zip_int64_t index = zip_file_add(archive.get(), name, source, 0);
    require(index >= 0 &&
            zip_set_file_compression(archive.get(), index, ZIP_CM_DEFLATE, kFastestLevel) == 0 &&
            zip_file_set_dostime(archive.get(), index, 0, kFirstDate, 0) == 0);
  };
  for (const auto& [name, text] :
       {std::pair{"[Content_Types].xml", kContentTypes}, {"_rels/.rels", kRelationships}})
    add(name, zip_source_buffer(archive.get(), text.data(), text.size(), 0));
  add(kModelMember, zip_source_function(archive.get(), ModelText::serve, &model));
  require(zip_close(archive.get()) == 0);
  std::ignore = archive.release();

  require(zip_source_open(packed.get()) == 0);
  std::array<char, std::size_t{1} << 16> block{};
  for (zip_int64_t got = 1; got != 0;) {
    require((got = zip_source_read(packed.get(), block.data(), block.size())) >= 0);
    out.write({block.data(), static_cast<std::size_t>(got)});
  }
}

}  // namespace bumpfit
