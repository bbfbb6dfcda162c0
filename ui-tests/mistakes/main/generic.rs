#[graceful::main(drain = "25s", grace = "30s")]
async fn main<T>() {}
