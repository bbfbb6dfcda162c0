#[graceful::main(drain = "25s", grace = "30s", worker_threads = 0)]
async fn main() {}
