// json ROUNDS: builds, prints, parses and patches documents. Its calls are inlined many deep.
#include <cstdio>
#include <nlohmann/json.hpp>
#include <random>

using nlohmann::json;

static json folder(std::minstd_rand &dice, int levels)
{
	json entries = json::object();

	for (int left = 2 + dice() % 4; left > 0; left--) {
		std::string name = "entry " + std::to_string(dice() % 8);

		if (levels > 0 && dice() % 2)
			entries[name] = folder(dice, levels - 1);
		else
			entries[name] = {{"size", dice() % 5000},
					 {"age", dice() / 1e4},
					 {"tags", {"a\tb", dice() % 2 == 0, nullptr}}};
	}
	return entries;
}

int main(int argc, char **argv)
{
	std::minstd_rand dice;
	size_t sum = 0;

	for (int round = argc > 1 ? std::atoi(argv[1]) : 1; round > 0; round--) {
		json before = json::parse(folder(dice, 3).dump(2));
		json after = json::from_cbor(json::to_cbor(folder(dice, 3)));

		sum += before.patch(json::diff(before, after)).flatten().size();
	}
	std::printf("%zu\n", sum);
}
