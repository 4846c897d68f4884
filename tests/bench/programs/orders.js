// Makes up a shop's orders, and works on them with objects, arrays, strings, JSON and patterns.

function Dice(seed) {
	this.state = seed;
}

Dice.prototype.roll = function (sides) {
	this.state = (this.state * 48271) % 2147483647;
	return this.state % sides;
};

function word(dice) {
	var letters = [];
	for (var left = 1 + dice.roll(3); left > 0; left--)
		letters.push("bdklmnrst".charAt(dice.roll(9)), "aeiou".charAt(dice.roll(5)));
	return letters.join("");
}

function order(dice, number) {
	var items = [];
	for (var left = 1 + dice.roll(5); left > 0; left--)
		items.push({ name: word(dice), count: 1 + dice.roll(9), cents: dice.roll(10000) });
	return { number: number, customer: word(dice).toUpperCase(), items: items };
}

function distance(a, b) {
	var row = [], i, j;
	for (j = 0; j <= b.length; j++)
		row[j] = j;
	for (i = 1; i <= a.length; i++) {
		var diagonal = row[0]++;
		for (j = 1; j <= b.length; j++) {
			var best = Math.min(row[j] + 1, row[j - 1] + 1, diagonal + (a[i - 1] !== b[j - 1]));
			diagonal = row[j];
			row[j] = best;
		}
	}
	return row[b.length];
}

function report(orders) {
	var totals = {};
	orders.forEach(function (order) {
		totals[order.customer] = order.items.reduce(function (sum, item) {
			return sum + item.count * item.cents;
		}, totals[order.customer] || 0);
	});
	return Object.keys(totals).sort(function (a, b) {
		return totals[b] - totals[a] || (a < b ? -1 : 1);
	}).map(function (name) {
		return name + ": " + totals[name];
	});
}

function main(seed, rounds) {
	var dice = new Dice(seed), sum = 0;
	while (rounds--) {
		var orders = [];
		while (orders.length < 100)
			orders.push(order(dice, orders.length));
		var lines = report(JSON.parse(JSON.stringify(orders)));
		for (var i = 1; i < lines.length; i += 8)
			sum += distance(lines[i - 1], lines[i]);
		sum += lines.join("\n").replace(/([A-Z]+): (\d+)/g, "$2 $1").split(/[AEIOU]/).length;
	}
	return sum;
}
