#[graceful::main(drain = "25s")]
async fn main() {}
