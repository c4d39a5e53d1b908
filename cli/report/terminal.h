#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace lanewise::cli {

/// The values are ANSI codes.
enum class Colour { bold = 1, dim = 2, red = 31, green = 32, yellow = 33, cyan = 36 };

/// `text`, coloured if `stream` is a terminal and NO_COLOR is not set.
std::string paint(std::string_view text, Colour colour, std::FILE* stream = stdout);

void print(std::string_view text, std::FILE* stream = stdout);

/// Prints `place: error: ...`, or a warning or a note of that form, to standard error.
void print_report(std::string_view report);

void print_note(const std::string& note);

/// Overwrites the last progress line, if standard error is a terminal. Empty text erases it.
void show_progress(const std::string& text);

/// Pads `text` with spaces on the left.
std::string align_right(const std::string& text, std::size_t width);

}  // namespace lanewise::cli
