#[graceful::main(drain = "25", grace = "30s")]
async fn main() {}
