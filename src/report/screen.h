// A document for a terminal: wrapped between words, and cut down until it fits.
#pragma once

#include <functional>

#include "src/report/document.h"

namespace bisect {

// A pipe has no limits.
struct Screen {
  size_t rows = SIZE_MAX;
  size_t columns = SIZE_MAX;
};

// Code is never broken, so that it can be copied.
std::string wrapped_text(const Document& document, const Screen& screen);

// Counting those that the terminal has to wrap.
size_t rows_of(const std::string& text, const Screen& screen);

// Long values and lists give way first, then the facts that matter least. At last each section is one line.
// `document_in` makes the document for a given room.
std::string fitted_text(const std::function<Document(const Room&)>& document_in, const Screen& screen);

}  // namespace bisect
