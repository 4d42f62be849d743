// Pages that need no network and no script.
#pragma once

#include "src/report/phrases.h"

namespace bisect {

// Everything that goes into a page goes through this.
std::string escaped(std::string_view text);

// Plain text unless the address is a web address.
std::string link_html(const std::string& url, const std::string& text);

// A link if the project has a web address.
std::string commit_html(const std::string& project_url, const std::string& revision);

std::string page_html(const std::string& title, const std::string& body);

// `navigation` is HTML for the top of the page.
std::string report_html(const Report& report, const std::string& navigation = "");

// "style.css" -> its text.
const std::map<std::string, std::string>& style_files();

}  // namespace bisect
