needs: [gpu]
slow: true
