#[graceful::main(drain = "25s", grace = "30s", flavor = "current_thread", worker_threads = 2)]
async fn main() {}
