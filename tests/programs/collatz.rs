// The Rust twin of collatz.c.
#[inline(never)]
#[no_mangle]
fn walk(mut number: u64) -> u64 {
    let mut steps = 0;
    while number != 1 {
        number = if number % 2 == 1 { 3 * number + 1 } else { number / 2 };
        steps += 1;
    }
    steps
}

fn main() {
    println!("{} steps", (1..1_000_000).map(walk).sum::<u64>());
}
