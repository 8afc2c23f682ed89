/** Small coding tasks in Python. The docs say which of them fixes and the guard were adjusted on. */
export interface Task {
  name: string;
  prompt: string;
  files: Record<string, string>;
  /** Python that fails until the task is done. */
  test: string;
}

function task(name: string, prompt: string, files: Task['files'], test: string): Task {
  return { name, prompt, files, test };
}

export const PRACTICE: Task[] = [
  task(
    'total',
    'total() in cart.py returns one too little. Fix it.',
    { 'cart.py': 'def total(prices):\n    return sum(prices) - 1\n' },
    'from cart import *; assert total([1, 2]) == 3',
  ),
  task(
    'square',
    'Create the file squares.py with a function square(n) that returns n times n.',
    {},
    'from squares import *; assert square(4) == 16',
  ),
  task(
    'port',
    'Change the port in settings.py to 9000, and keep the other settings.',
    { 'settings.py': 'HOST = "localhost"\nPORT = 8123\n' },
    'from settings import *; assert (HOST, PORT) == ("localhost", 9000)',
  ),
  task(
    'shout',
    'Add a function shout(s) to voice.py that returns s in upper case.',
    { 'voice.py': 'def whisper(s):\n    return s.lower()\n' },
    'from voice import *; assert shout("a") == "A" and whisper("A") == "a"',
  ),
];

export const TASKS: Task[] = [
  task(
    'is-even',
    'is_even() in parity.py gives the opposite of the right answer. Fix it.',
    { 'parity.py': 'def is_even(n):\n    return n % 2 == 1\n' },
    'from parity import *; assert is_even(4) and not is_even(7)',
  ),
  task(
    'clamp',
    'Create clamp.py with a function clamp(x, low, high) that limits x to that range.',
    {},
    'from clamp import *; assert [clamp(x, 1, 5) for x in (0, 3, 9)] == [1, 3, 5]',
  ),
  task(
    'retries',
    'Set RETRIES in config.py to 5. Leave the rest as it is.',
    { 'config.py': 'TIMEOUT = 45\nRETRIES = 2\nVERBOSE = False\n' },
    'from config import *; assert (TIMEOUT, RETRIES, VERBOSE) == (45, 5, False)',
  ),
  task(
    'subtract',
    'Add a function subtract(a, b) to calc.py.',
    { 'calc.py': 'def add(a, b):\n    return a + b\n' },
    'from calc import *; assert subtract(5, 3) == 2 and add(1, 2) == 3',
  ),
  task(
    'colon',
    'greet.py has a syntax error. Fix it.',
    { 'greet.py': 'def greet(name)\n    return "Hi, " + name\n' },
    'from greet import *; assert greet("Al") == "Hi, Al"',
  ),
  task(
    'rename-function',
    'Rename the function calc in area.py to rectangle_area.',
    { 'area.py': 'def calc(w, h):\n    return w * h\n' },
    'import area; assert area.rectangle_area(2, 3) == 6 and not hasattr(area, "calc")',
  ),
  task(
    'vowels',
    'Write count_vowels(text) in a new file vowels.py. It counts a, e, i, o and u in either case.',
    {},
    'from vowels import *; assert count_vowels("Education") == 5',
  ),
  task(
    'import',
    'Calling hypotenuse() from triangle.py raises a NameError. Fix the file.',
    { 'triangle.py': 'def hypotenuse(a, b):\n    return math.sqrt(a * a + b * b)\n' },
    'from triangle import *; assert hypotenuse(3, 4) == 5',
  ),
  task(
    'empty-mean',
    'Make mean() in stats.py return 0 for an empty list.',
    { 'stats.py': 'def mean(values):\n    return sum(values) / len(values)\n' },
    'from stats import *; assert mean([]) == 0 and mean([2, 4]) == 3',
  ),
  task(
    'rename-file',
    'Rename the file helpers.py to utils.py.',
    { 'helpers.py': 'def twice(x):\n    return 2 * x\n' },
    'import os, utils; assert utils.twice(2) == 4 and not os.path.exists("helpers.py")',
  ),
  task(
    'last',
    'last() in lists.py raises an IndexError. It should return the last item. Fix it.',
    { 'lists.py': 'def last(items):\n    return items[len(items)]\n' },
    'from lists import *; assert last([1, 2, 3]) == 3',
  ),
  task(
    'version',
    'Raise the version in package.json to 1.3.0.',
    { 'package.json': '{\n  "name": "lantern",\n  "version": "1.2.7"\n}\n' },
    'import json; assert json.load(open("package.json")) == {"name": "lantern", "version": "1.3.0"}',
  ),
  task(
    'factorial',
    'Implement the function in fact.py.',
    { 'fact.py': 'def factorial(n):\n    raise NotImplementedError\n' },
    'from fact import *; assert factorial(0) == 1 and factorial(5) == 120',
  ),
  task(
    'palindrome',
    'Create palindrome.py with is_palindrome(s), which says whether s reads the same backwards.',
    {},
    'from palindrome import *; assert is_palindrome("level") and not is_palindrome("ab")',
  ),
  task(
    'return',
    'double() in numbers_util.py returns None. Make it return its result.',
    { 'numbers_util.py': 'def double(x):\n    result = x * 2\n' },
    'from numbers_util import *; assert double(4) == 8',
  ),
  task(
    'typo',
    'The text that message() in banner.py returns has a spelling mistake. Correct it.',
    { 'banner.py': 'def message():\n    return "Welcome to the libary"\n' },
    'from banner import *; assert message() == "Welcome to the library"',
  ),
  task(
    'default',
    'Give the parameter exponent of power() in powers.py the default value 2.',
    { 'powers.py': 'def power(base, exponent):\n    return base ** exponent\n' },
    'from powers import *; assert power(3) == 9 and power(2, 3) == 8',
  ),
  task(
    'range',
    'sum_to(n) in series.py should include n itself in the sum. Fix it.',
    { 'series.py': 'def sum_to(n):\n    return sum(range(n))\n' },
    'from series import *; assert sum_to(4) == 10',
  ),
  task(
    'celsius',
    'Create temperature.py with a function to_fahrenheit(celsius).',
    {},
    'from temperature import *; assert to_fahrenheit(100) == 212 and to_fahrenheit(0) == 32',
  ),
  task(
    'debug-print',
    'Remove the debugging print from slug.py.',
    {
      'slug.py': 'def slug(title):\n    print("DEBUG", title)\n    return title.lower().replace(" ", "-")\n',
    },
    'from slug import *; assert slug("A b") == "a-b" and "print" not in open("slug.py").read()',
  ),
];

/** Each needs a read and an edit. */
export const EDITS: Task[] = [
  task(
    'product',
    'multiply() in product.py adds its arguments. Fix it.',
    { 'product.py': 'def multiply(a, b):\n    return a + b\n' },
    'from product import *; assert multiply(3, 4) == 12',
  ),
  task(
    'timeout',
    'Change the timeout in client.py to 60 seconds.',
    { 'client.py': 'URL = "http://localhost"\nTIMEOUT_SECONDS = 15\n' },
    'from client import *; assert (URL, TIMEOUT_SECONDS) == ("http://localhost", 60)',
  ),
  task(
    'smallest',
    'smallest() in pick.py returns the largest number. Fix it.',
    { 'pick.py': 'def smallest(numbers):\n    return max(numbers)\n' },
    'from pick import *; assert smallest([4, 2, 9]) == 2',
  ),
  task(
    'adult',
    'is_adult() in age.py should also be true at exactly 18.',
    { 'age.py': 'def is_adult(age):\n    return age > 18\n' },
    'from age import *; assert is_adult(18) and is_adult(30) and not is_adult(17)',
  ),
  task(
    'separator',
    'Make join_words() in words.py join with a space, not a comma.',
    { 'words.py': 'def join_words(words):\n    return ",".join(words)\n' },
    'from words import *; assert join_words(["a", "b"]) == "a b"',
  ),
  task(
    'misspelt',
    'full_name() in person.py uses a misspelt variable. Fix it.',
    { 'person.py': 'def full_name(first, last):\n    return frist + " " + last\n' },
    'from person import *; assert full_name("A", "B") == "A B"',
  ),
  task(
    'colour',
    'Add "blue" to the list in colours.py.',
    { 'colours.py': 'COLOURS = ["red", "green"]\n' },
    'from colours import *; assert sorted(COLOURS) == ["blue", "green", "red"]',
  ),
  task(
    'minutes',
    'to_seconds() in clock.py uses the wrong factor. Fix it.',
    { 'clock.py': 'def to_seconds(minutes):\n    return minutes * 100\n' },
    'from clock import *; assert to_seconds(2) == 120',
  ),
  task(
    'debug',
    'Turn debugging off in flags.py.',
    { 'flags.py': 'DEBUG = True\nWORKERS = 4\n' },
    'from flags import *; assert (DEBUG, WORKERS) == (False, 4)',
  ),
  task(
    'first',
    'first() in items.py returns the second item. Fix it.',
    { 'items.py': 'def first(items):\n    return items[1]\n' },
    'from items import *; assert first([7, 8]) == 7',
  ),
];
