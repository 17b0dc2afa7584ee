fn descend(depth: usize) -> usize {
    let one = [1usize; 4];
    if depth == 0 {
        return 0;
    }
    descend(depth - 1) + unsafe { std::ptr::read_volatile(&one[0]) }
}

fn main() {
    let input = std::fs::read_to_string("/dev/stdin").unwrap();
    let (mode, number) = input.trim().split_once(' ').unwrap();
    let n: usize = number.parse().unwrap();
    let result = match mode {
        "recurse" => descend(n),
        "threads" => (0..n).map(|_| std::thread::spawn(|| 1).join().unwrap()).sum(),
        "allocate" => {
            let block = vec![1u8; n << 20];
            n * unsafe { std::ptr::read_volatile(&block[n]) } as usize
        }
        _ => panic!("on purpose"),
    };
    println!("{}", result);
}
