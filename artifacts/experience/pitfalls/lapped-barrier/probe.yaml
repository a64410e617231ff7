needs: [gpu]
