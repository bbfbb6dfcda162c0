#[graceful::main(drain = "25s", grace = "30s")]
#[tokio::main]
async fn main() {}
