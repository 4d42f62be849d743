#include "src/store/blob.h"

namespace bisect {
namespace {

bool is_ascii(const std::string& text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

std::string widened(const std::string& bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    if (byte >= 0x80) text += static_cast<char>(0xC0 | byte >> 6);
    text += static_cast<char>(byte < 0x80 ? byte : byte & 0xBF);
  }
  return text;
}

std::string narrowed(const std::string& text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<unsigned char>(text[i]);
    bytes += static_cast<char>(lead < 0x80 ? lead : lead << 6 | (text[++i] & 0x3F));
  }
  return bytes;
}

void recode(Json& value, std::string (*convert)(const std::string&)) {
  if (auto* text = value.get_ptr<std::string*>(); text != nullptr && !is_ascii(*text)) *text = convert(*text);
  if (!value.is_structured()) return;
  for (auto& inner : value) recode(inner, convert);
  auto* members = value.get_ptr<Json::object_t*>();
  if (members == nullptr ||
      std::all_of(members->begin(), members->end(), [](auto& one) { return is_ascii(one.first); }))
    return;
  for (auto& [key, inner] : std::exchange(*members, {})) members->emplace(convert(key), std::move(inner));
}

}  // namespace

std::string to_blob(Json value) {
  recode(value, widened);
  std::string blob;
  Json::to_cbor(value, blob);
  return blob;
}

Json json_in(const std::string& blob) {
  Json value = Json::from_cbor(blob);
  recode(value, narrowed);
  return value;
}

Json without_blanks(Json value) {
  if (!value.is_structured()) return value;
  for (auto& inner : value) inner = without_blanks(std::move(inner));
  if (auto* members = value.get_ptr<Json::object_t*>()) {
    std::erase_if(*members, [](const auto& member) {
      return member.second.empty() || member.second == Json(member.second.type());
    });
  }
  return value;
}

}  // namespace bisect
