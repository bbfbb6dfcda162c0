struct Pool;

impl Pool {
    #[graceful::on_shutdown(phase = "close")]
    async fn close(_pool: &Self) {}
}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
