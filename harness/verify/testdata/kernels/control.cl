/*!
[config]
name: Control flow that C allows and shaders do not
global_size: 8 0 0

[test]
name: a loop with two entries
kernel_name: two_entries
arg_out: 0 buffer int[8] 9 7 9 7 9 7 9 7

[test]
name: Duff's device
kernel_name: duff
arg_out: 0 buffer int[8] 1 3 6 10 15 21 28 36

[test]
name: leaving three loops at once
kernel_name: search
arg_out: 0 buffer int[8] 0 111 112 113 122 -1 123 -1

[test]
name: a switch with too many cases for a chain
kernel_name: many_cases
arg_out: 0 buffer int[8] 1 21 37 57 73 93 0 -1
!*/

kernel void two_entries(global int *out) {
	int id = get_global_id(0), n = 0, trips = 0;
	if (id & 1)
		goto second;
first:
	n += 2;
second:
	n += 1;
	if (++trips < 3)
		goto first;
	out[id] = n;
}

kernel void duff(global int *out) {
	int count = get_global_id(0) + 1, sum = 0, i = 0, rounds = (count + 2) / 3;
	switch (count % 3) {
	case 0: do { sum += ++i;
	case 2:      sum += ++i;
	case 1:      sum += ++i;
		} while (--rounds > 0);
	}
	out[count - 1] = sum;
}

int factors(int n) {
	for (int a = n > 0; a < 4; a++)
		for (int b = a; b < 4; b++)
			for (int c = b; c < 4; c++)
				if (a * b * c == n)
					return 100 * a + 10 * b + c;
	return -1;
}

kernel void search(global int *out) { out[get_global_id(0)] = factors(get_global_id(0)); }

#define TWO(n) case n: sum += n; case n + 1: sum += n + 1; break;
#define TEN(n) TWO(n) TWO(n + 2) TWO(n + 4) TWO(n + 6) TWO(n + 8)

kernel void many_cases(global int *out) {
	int id = get_global_id(0), sum = 0;
	switch (9L * id + (id & 1)) {
	TEN(0) TEN(10) TEN(20) TEN(30) TEN(40)
	case 54: break;
	default: sum = -1;
	}
	out[id] = sum;
}
