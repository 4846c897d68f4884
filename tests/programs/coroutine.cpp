// A generator, whose loop clang moves into a function of its own.
#include <coroutine>

struct Numbers {
	struct promise_type {
		unsigned value;

		Numbers get_return_object()
		{
			return {std::coroutine_handle<promise_type>::from_promise(*this)};
		}
		std::suspend_always initial_suspend() { return {}; }
		std::suspend_always final_suspend() noexcept { return {}; }
		std::suspend_always yield_value(unsigned yielded)
		{
			value = yielded;
			return {};
		}
		void return_void() {}
		void unhandled_exception() {}
	};
	std::coroutine_handle<promise_type> handle;
};

volatile unsigned odd, even;

__attribute__((noinline)) Numbers count(unsigned limit)
{
	for (unsigned i = 0; i < limit; i++) {
		if (i % 4) // the hot line
			odd = i;
		else
			even = i;
		co_yield i;
	}
}

int main()
{
	Numbers numbers = count(2000);

	while (!numbers.handle.done())
		numbers.handle.resume();
	numbers.handle.destroy();
}
