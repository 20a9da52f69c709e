// Ordinary C++, which reads a few hundred of the standard library's headers.
#include <algorithm>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

std::string commonest_words(std::istream &text, size_t limit)
{
    std::map<std::string, int> counts;
    for (std::string word; text >> word;)
        counts[word]++;
    std::vector<std::pair<std::string, int>> ranked(counts.begin(), counts.end());
    std::stable_sort(ranked.begin(), ranked.end(),
                     [](const auto &a, const auto &b) { return a.second > b.second; });
    ranked.resize(std::min(limit, ranked.size()));
    std::ostringstream table;
    for (const auto &[word, count] : ranked)
        table << count << '\t' << word << '\n';
    return table.str();
}
