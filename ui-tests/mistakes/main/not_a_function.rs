#[graceful::main(drain = "25s", grace = "30s")]
struct App;

fn main() {}
