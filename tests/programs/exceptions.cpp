// For what compilers make of C++: landing pads, virtual calls and templates.
#include <algorithm>
#include <iostream>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct Rule {
	virtual ~Rule() = default;
	virtual int apply(const std::string &word) const = 0;
};

struct Length : Rule {
	int apply(const std::string &word) const override
	{
		if (word.empty())
			throw std::invalid_argument("empty word");
		return static_cast<int>(word.size());
	}
};

struct Number : Rule {
	int apply(const std::string &word) const override
	{
		return std::stoi(word);
	}
};

int main(int argc, char **argv)
{
	std::vector<std::string> words(argv, argv + argc);
	std::vector<std::unique_ptr<Rule>> rules;
	std::map<std::string, int> scores;

	rules.push_back(std::make_unique<Length>());
	rules.push_back(std::make_unique<Number>());
	std::sort(words.begin(), words.end());
	for (const auto &word : words) {
		for (const auto &rule : rules) {
			try {
				scores[word] += rule->apply(word);
			} catch (const std::exception &error) {
				scores[error.what()]++;
			}
		}
	}
	for (const auto &score : scores)
		std::cout << score.first << ' ' << score.second << '\n';
}
